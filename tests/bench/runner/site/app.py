"""A healthy shop front: a contact form, a login and a search that fetches its results."""

import html
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

LAYOUT = """<!doctype html><html lang="en"><title>{title}</title><link rel="stylesheet" href="/site.css">
<nav><a href="/">Home</a> <a href="/contact">Contact</a> <a href="/login">Account</a> <a href="/search">Catalogue</a></nav>
<main><h1>{title}</h1>{body}</main><footer>Open every day</footer>"""
STYLE = "body { font: 16px sans-serif; max-width: 40em; margin: auto } label { display: block; margin: 1em 0 }"
CONTACT = """<form action="/send" method="post">
<label>Name <input name="name" required></label><label>Email <input name="email" type="email" required></label>
<label>Message <textarea name="message" required></textarea></label><button>Send</button></form>"""
LOGIN = """<form action="/session" method="post">
<label>User <input name="user"></label><label>Password <input name="password" type="password"></label>
<label><input type="checkbox" name="remember"> Remember me</label><button>Log in</button></form>"""
SEARCH = """<form><label>Keyword <input name="q"></label>
<label>Shelf <select name="shelf"><option>Books</option><option>Music</option></select></label>
<button>Find</button></form><p id="found"></p>
<script>
document.forms[0].onsubmit = async (event) => {
  event.preventDefault();
  const reply = await fetch(`/results?${new URLSearchParams(new FormData(event.target))}`);
  found.textContent = await reply.json();
};
</script>"""
PAGES = {
    "/": ("Welcome", "<p>All kinds of things.</p>" * 20),
    "/contact": ("Write to us", CONTACT),
    "/login": ("Who are you?", LOGIN),
    "/search": ("Look around", SEARCH),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def reply(self, body: str, kind: str = "text/html", status: int = 200, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body.encode())), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def page(self, title: str, body: str = "") -> None:
        self.reply(LAYOUT.format(title=html.escape(title), body=body))

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        user = self.headers.get("Cookie", "").removeprefix("user=")
        if url.path == "/login" and user:
            self.page(f"Hello {user}")
        elif url.path in PAGES:
            self.page(*PAGES[url.path])
        elif url.path == "/thanks":
            self.page(f"Thank you, {query['name']}")
        elif url.path == "/results":
            self.reply(json.dumps(f"Found {query['q']} in {query['shelf']}"), "application/json")
        elif url.path == "/site.css":
            self.reply(STYLE, "text/css")
        else:
            self.reply("Not found", status=404)

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/send":
            self.reply("", status=303, Location=f"/thanks?name={form['name']}")
        else:
            self.reply("", status=303, Location="/login", Set_Cookie=f"user={form['user']}")


ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()

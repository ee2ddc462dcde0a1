"""A small studio's site with a contact form. It needs only the standard library."""

import html
import json
import os
import re
import secrets
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlsplit

HERE = Path(__file__).parent
PAGES = {
    "/": ("home", "Home"),
    "/about": ("about", "About"),
    "/pricing": ("pricing", "Pricing"),
    "/contact": ("contact", "Contact"),
    "/thanks": ("thanks", "Message sent"),
}
TOPICS = {"sales", "support"}


def render(template: str, title: str, **values: str) -> str:
    safe = {name: html.escape(value) for name, value in values.items()}
    content = Template((HERE / "templates" / f"{template}.html").read_text()).substitute(safe)
    return Template((HERE / "templates" / "layout.html").read_text()).substitute(title=title, content=content)


def problem_with(form: dict[str, str]) -> str:
    if not form.get("name", "").strip():
        return "Please give your name."
    if not re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", form.get("email", "")):
        return f"{form.get('email', '')} is not an email address."
    if form.get("topic") not in TOPICS:
        return "Please choose a topic."
    if not 0 < len(form.get("message", "").strip()) <= 2000:
        return "Please write a message of at most 2000 characters."
    return ""


def save(form: dict[str, str]) -> None:
    with (HERE / "messages.jsonl").open("a") as messages:
        messages.write(json.dumps({key: form[key] for key in ("name", "email", "topic", "message")}) + "\n")


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        if path == "/static/site.css":
            self.reply(200, (HERE / "static" / "site.css").read_text(), {"Content-Type": "text/css"})
        elif path in PAGES:
            token = self.cookie_token() or secrets.token_hex(16)
            page = render(*PAGES[path], token=token, problem="")
            self.reply(200, page, {"Set-Cookie": f"token={token}; HttpOnly; SameSite=Lax; Path=/"})
        else:
            self.reply(404, render("missing", "Not found"))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if urlsplit(self.path).path == "/send":
            self.send_message(dict(parse_qsl(body.decode())))
        else:
            self.reply(404, render("missing", "Not found"))

    def send_message(self, form: dict[str, str]) -> None:
        token = self.cookie_token()
        if not token or form.get("csrf_token") != token:
            self.reply(403, render("contact", "Contact", token=token, problem="The form has expired."))
        elif problem := problem_with(form):
            self.reply(400, render("contact", "Contact", token=token, problem=problem))
        else:
            save(form)
            self.reply(303, "", {"Location": "/thanks"})

    def cookie_token(self) -> str:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("token")
        return cookie.value if cookie else ""

    def reply(self, status: int, body: str, headers: dict[str, str] | None = None) -> None:
        data = body.encode()
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    address = (os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000")))
    ThreadingHTTPServer(address, Site).serve_forever()

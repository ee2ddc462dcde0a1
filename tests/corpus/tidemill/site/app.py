import logging
import os
import re
import secrets
import threading
from collections import defaultdict
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import Template
from urllib.parse import parse_qsl, urlsplit

import pages
from store import ROOT

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Permissions-Policy": "camera=(), microphone=(), geolocation=()",
}
ASSETS = {"/static/site.css": "text/css", "/static/tickets.js": "text/javascript"}
GET = {
    "/": pages.plain("home", "Saltcote Tide Mill"),
    "/visit": pages.plain("visit", "Plan your visit"),
    "/access": pages.plain("access", "Access"),
    "/support": pages.plain("support", "Support the mill"),
    "/privacy": pages.plain("privacy", "Privacy"),
    "/contact": pages.plain("contact", "Contact us"),
    "/tickets": pages.plain("tickets", "Request tickets"),
    "/newsletter": pages.plain("newsletter", "Newsletter"),
    "/newsletter/leave": pages.plain("leave", "Leave the list"),
    "/collection": pages.collection,
    "/collection/([a-z-]+)": pages.exhibit,
    "/search": pages.search,
    "/thanks/(contact|tickets|newsletter|leave)": pages.thanks,
}
POST = {
    "/contact": pages.contact,
    "/tickets": pages.tickets,
    "/newsletter": pages.subscribe,
    "/newsletter/leave": pages.unsubscribe,
}
LOCK = threading.Lock()
log = logging.getLogger(__name__)


def fields(text):
    return defaultdict(str, {key: value.strip() for key, value in parse_qsl(text)})


def fill(name, values):
    """Values are escaped unless their name ends in _html."""
    safe = {key: value if key.endswith("_html") else escape(str(value)) for key, value in values.items()}
    return Template((ROOT / "templates" / f"{name}.html").read_text("utf-8")).substitute(defaultdict(str, safe))


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.begin()
        if self.route in ASSETS:
            return self.reply(200, (ROOT / self.route[1:]).read_text("utf-8"), ASSETS[self.route])
        self.dispatch(GET)

    def do_POST(self):
        self.begin()
        length = self.headers.get("Content-Length", "0")
        if not length.isdigit() or int(length) > 30_000:
            return self.notice("Too long", "That was more than we can take.", 413)
        self.form = fields(self.rfile.read(int(length)).decode(errors="replace"))
        if not secrets.compare_digest(self.form["csrf"].encode(), self.csrf.encode()):
            return self.notice("Form expired", "Please go back, reload the page and try again.", 403)
        with LOCK:
            self.dispatch(POST)

    def begin(self):
        url = urlsplit(self.path)
        self.route, self.query, self.form = url.path, fields(url.query), fields("")
        cookie = re.search(r"\bcsrf=([0-9a-f]{32})", self.headers.get("Cookie", ""))
        self.csrf = cookie[1] if cookie else secrets.token_hex(16)

    def dispatch(self, routes):
        for pattern, page in routes.items():
            if match := re.fullmatch(pattern, self.route):
                try:
                    return page(self, *match.groups())
                except Exception:
                    log.exception("Could not serve %s", self.route)
                    return self.notice("Something went wrong", "Please try again later.", 500)
        self.notice("Page not found", "Try the search box above.", 404)

    def render(self, template, title, status=200, error="", **values):
        body = fill(template, {**values, "csrf": self.csrf})
        alert = f'<p role="alert">{escape(error)}</p>' if error else ""
        self.reply(status, fill("layout", {"title": title, "body_html": alert + body}))

    def refuse(self, template, title, error):
        self.render(template, title, 422, error, **{f"old_{key}": value for key, value in self.form.items()})

    def notice(self, title, text, status=200):
        self.render("notice", title, status, text=text)

    def redirect(self, location):
        self.reply(303, "", location=location)

    def reply(self, status, text, kind="text/html", location=None):
        body = text.encode()
        self.send_response(status)
        for name, value in HEADERS.items():
            self.send_header(name, value)
        if location:
            self.send_header("Location", location)
        if kind == "text/html":
            self.send_header("Set-Cookie", f"csrf={self.csrf}; Path=/; HttpOnly; SameSite=Strict")
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    address = (os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000")))
    ThreadingHTTPServer(address, Request).serve_forever()

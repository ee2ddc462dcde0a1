"""Staff claim their expenses back."""

import os
import re
import secrets
from email import message_from_bytes, policy
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlsplit

import store

USERS = {"noor": "ledger-lamp-71", "felix": "paper-kite-09"}
CATEGORIES = ("Travel", "Meals", "Supplies")
LIMIT = 500
SESSIONS: dict[str, dict[str, str]] = {}


def render(name: str, **values: str) -> str:
    return Template(Path("templates", f"{name}.html").read_text()).substitute(values)


class Handler(BaseHTTPRequestHandler):
    def start_session(self, user: str = "") -> None:
        self.sid = secrets.token_hex(16)
        self.session = SESSIONS[self.sid] = {"user": user, "csrf": secrets.token_hex(16)}

    def read_form(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.headers.get("Content-Type", "")
        if not kind.startswith("multipart/form-data"):
            self.form = dict(parse_qsl(body.decode(errors="replace")))
            return
        message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body, policy=policy.HTTP)
        for part in message.iter_parts():
            name, data = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
            if part.get_filename():
                self.files[name] = (part.get_filename(), data)
            else:
                self.form[name] = data.decode(errors="replace")

    def reply(self, status: int, body: str = "", location: str = "") -> None:
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Set-Cookie", f"sid={self.sid}; Path=/; HttpOnly; SameSite=Lax")
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(data)

    def page(self, name: str, status: int = 200, message: str = "", **values: str) -> None:
        token = self.session["csrf"]
        account = render("account", csrf=token) if self.session["user"] else '<a href="/login">Staff login</a>'
        message = escape(message or self.session.pop("flash", ""))
        content = render(name, csrf=token, **values)
        self.reply(status, render("layout", account=account, message=message, content=content))

    def redirect(self, path: str, flash: str = "") -> None:
        self.session["flash"] = flash
        self.reply(303, location=path)

    def dispatch(self) -> None:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("sid")
        if cookie and cookie.value in SESSIONS:
            self.sid, self.session = cookie.value, SESSIONS[cookie.value]
        else:
            self.start_session()
        self.form: dict[str, str] = {}
        self.files: dict[str, tuple[str, bytes]] = {}
        path = urlsplit(self.path).path
        if self.command == "POST":
            self.read_form()
        if path not in ROUTES:
            return self.page("error", 404, "No such page")
        if self.command not in ROUTES[path]:
            return self.page("error", 405, "Method not allowed")
        if path.startswith("/claims") and not self.session["user"]:
            return self.redirect("/login")
        if self.command == "POST" and not self.token_matches():
            return self.page("error", 403, "The form has expired")
        return ROUTES[path][self.command](self)

    do_GET = do_POST = dispatch

    def token_matches(self) -> bool:
        return secrets.compare_digest(self.form.get("csrf", "").encode(), self.session["csrf"].encode())

    def login_form(self) -> None:
        self.page("login")

    def login(self) -> None:
        user, password = self.form.get("user", ""), self.form.get("password", "")
        if user not in USERS or not secrets.compare_digest(password.encode(), USERS[user].encode()):
            return self.page("login", 401, "Wrong user name or password")
        self.start_session(user)
        return self.redirect("/claims")

    def logout(self) -> None:
        SESSIONS.pop(self.sid, None)
        self.start_session()
        self.redirect("/", "You have signed out")

    def claims(self) -> None:
        rows = [
            f"<tr><td>{escape(c['purpose'])}</td><td>{escape(c['category'])}</td>"
            f"<td>{c['amount']:.2f}</td><td>{escape(c['receipt_name'])}</td></tr>"
            for c in store.claims_of(self.session["user"])
        ]
        self.page("claims", rows="\n".join(rows))

    def claim_form(self, status: int = 200, message: str = "") -> None:
        self.page("new", status, message, purpose=escape(self.form.get("purpose", "")))

    def add_claim(self) -> None:
        purpose, category, amount = (self.form.get(key, "").strip() for key in ("purpose", "category", "amount"))
        receipt = self.files.get("receipt")
        if not purpose or category not in CATEGORIES:
            return self.claim_form(400, "Give a purpose and a category")
        if not re.fullmatch(r"\d+(\.\d\d?)?", amount) or not 0 < float(amount) <= LIMIT:
            return self.claim_form(400, f"The amount must be between 0.01 and {LIMIT}")
        if not receipt:
            return self.claim_form(400, "Attach a receipt")
        store.add(self.session["user"], purpose, category, float(amount), receipt)
        return self.redirect("/claims", "Claim submitted")


ROUTES = {
    "/": {"GET": lambda handler: handler.page("home")},
    "/policy": {"GET": lambda handler: handler.page("policy")},
    "/login": {"GET": Handler.login_form, "POST": Handler.login},
    "/logout": {"POST": Handler.logout},
    "/claims": {"GET": Handler.claims},
    "/claims/new": {"GET": Handler.claim_form, "POST": Handler.add_claim},
}

if __name__ == "__main__":
    store.prepare()
    address = (os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000")))
    ThreadingHTTPServer(address, Handler).serve_forever()

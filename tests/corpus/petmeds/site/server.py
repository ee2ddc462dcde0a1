"""Petmeds: medication plans for the pets of a veterinary practice."""

import json
import os
import secrets
import traceback
from contextlib import closing
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import Template

from api import ApiError, Call, Json, dispatch
from store import ROOT, connect

PAGES = {"/": "plan", "/sitter": "sitter", "/refills": "refills"}
SCRIPTS = {f"/static/{path.name}": path for path in (ROOT / "static").glob("*.js")}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
}


def render(template: str, call: Call, csrf: str) -> str:
    main = (ROOT / "templates" / f"{template if call.user else 'login'}.html").read_text()
    layout = (ROOT / "templates" / "layout.html").read_text().replace("<!-- main -->", main)
    return Template(layout).substitute(csrf=csrf, sitter=escape(call.user["sitter"]) if call.user else "")


class Handler(BaseHTTPRequestHandler):
    def reply(self, status: int, kind: str, body: str, sid: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        for name, value in HEADERS.items():
            self.send_header(name, value)
        if sid:
            self.send_header("Set-Cookie", f"sid={sid}; Path=/; HttpOnly; SameSite=Strict")
        self.end_headers()
        self.wfile.write(body.encode())

    def read_json(self) -> Json:
        try:
            body = json.loads(self.rfile.read(min(int(self.headers.get("Content-Length", 0)), 16384)) or "{}")
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise ApiError(400, "Send a JSON object.")
        return body

    def run_api(self, call: Call, csrf: str, path: str) -> tuple[int, Json]:
        try:
            call.body = self.read_json()
            sent = self.headers.get("X-CSRF-Token", "")
            if self.command != "GET" and not secrets.compare_digest(sent.encode(), csrf.encode()):
                raise ApiError(403, "This page has expired. Reload it.")
            with call.db:
                return 200, dispatch(call, self.command, path)
        except ApiError as error:
            return error.status, {"error": str(error)}
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            return 500, {"error": "Something went wrong."}

    def serve(self) -> None:
        path = self.path.partition("?")[0]
        if path in SCRIPTS:
            return self.reply(200, "text/javascript", SCRIPTS[path].read_text())
        if path not in PAGES and not path.startswith("/api/"):
            return self.reply(204 if path == "/favicon.ico" else 404, "text/plain", "")
        with closing(connect()) as db:
            cookie = SimpleCookie(self.headers.get("Cookie", "")).get("sid")
            session = db.execute("SELECT * FROM sessions WHERE sid = ?", (cookie.value if cookie else "",)).fetchone()
            if session is None:
                session = {"sid": secrets.token_hex(16), "csrf": secrets.token_hex(16), "user_id": None}
                db.execute("INSERT INTO sessions VALUES (:sid, :csrf, :user_id)", session)
                db.commit()
            user = db.execute("SELECT * FROM users WHERE id = ?", (session["user_id"],)).fetchone()
            call = Call(db, session["sid"], user, {})
            if path in PAGES:
                return self.reply(200, "text/html", render(PAGES[path], call, session["csrf"]), call.sid)
            status, result = self.run_api(call, session["csrf"], path)
        self.reply(status, "application/json", json.dumps(result), call.sid)

    do_GET = do_POST = do_PUT = do_DELETE = serve


if __name__ == "__main__":
    ThreadingHTTPServer((os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"])), Handler).serve_forever()

"""The office help desk."""

import json
import os
import re
import sqlite3
import threading
from email import policy
from email.parser import BytesParser
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import parse_qs, urlsplit

ROOT = Path(__file__).parent
NAV = [("Board", "/"), ("Find a ticket", "/search"), ("Logs", "/logs"), ("Help", "/help"), ("Hours", "/hours")]
PAGES = {"/": ("Help desk", "board"), "/help": ("Common questions", "help"), "/hours": ("Opening hours", "hours")}
PRIORITIES = ("low", "normal", "high")
MAX_UPLOAD = 100_000

lock = threading.Lock()
db = sqlite3.connect(ROOT / "tickets.db", check_same_thread=False, isolation_level=None)
db.row_factory = sqlite3.Row


def query(sql: str, *args: object) -> list[dict[str, Any]]:
    with lock:
        return [dict(row) for row in db.execute(sql, args)]


def template(name: str, **values: str) -> str:
    return Template((ROOT / "templates" / f"{name}.html").read_text()).substitute(values)


class Handler(BaseHTTPRequestHandler):
    def reply(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", "default-src 'self'")
        self.end_headers()
        self.wfile.write(body)

    def page(self, title: str, content: str, status: int = 200) -> None:
        nav = " ".join(f'<a href="{href}">{label}</a>' for label, href in NAV)
        self.reply(status, "text/html", template("layout", title=title, nav=nav, content=content).encode())

    def api(self, status: int, data: object) -> None:
        self.reply(status, "application/json", json.dumps(data).encode())

    def redirect(self, status: int, location: str) -> None:
        self.send_response(status)
        self.send_header("Location", location)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def read_json(self) -> dict[str, Any]:
        if self.headers.get_content_type() != "application/json":
            return {}
        try:
            data = json.loads(self.body)
        except ValueError:
            return {}
        return data if isinstance(data, dict) else {}

    def route(self) -> None:
        url = urlsplit(self.path)
        method, path = self.command, url.path
        self.params = {key: values[0] for key, values in parse_qs(url.query).items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        ticket = re.fullmatch(r"/api/tickets/(\d+)", path)
        if path != "/" and path.endswith("/"):
            self.redirect(301, "/" + path.strip("/"))
        elif method == "GET" and path in PAGES:
            title, name = PAGES[path]
            self.page(title, template(name))
        elif method == "GET" and re.fullmatch(r"/static/\w+\.(js|css)", path) and (ROOT / path[1:]).is_file():
            self.reply(200, "text/css" if path.endswith(".css") else "text/javascript", (ROOT / path[1:]).read_bytes())
        elif method == "GET" and path == "/search":
            self.search()
        elif method == "GET" and path == "/logs":
            self.logs()
        elif method == "POST" and path == "/logs":
            self.upload()
        elif method == "GET" and path == "/api/tickets":
            self.api(200, query("SELECT id, subject, priority, status FROM tickets WHERE NOT private ORDER BY id"))
        elif method == "POST" and path == "/api/tickets":
            self.create_ticket()
        elif method == "PATCH" and ticket:
            self.update_ticket(int(ticket[1]))
        elif path.startswith("/api/"):
            self.api(404, {"error": "No such endpoint."})
        else:
            self.page("Not found", "<p>There is no such page.</p>", 404)

    do_GET = do_POST = do_PUT = do_PATCH = route

    def create_ticket(self) -> None:
        data = self.read_json()
        subject, email = str(data.get("subject", "")).strip(), str(data.get("email", "")).strip()
        priority = data.get("priority")
        if not 5 <= len(subject) <= 80:
            return self.api(422, {"error": "The subject needs 5 to 80 characters."})
        if not re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", email):
            return self.api(422, {"error": "That is not an email address."})
        if priority not in PRIORITIES:
            return self.api(422, {"error": "Choose a priority."})
        rows = query("INSERT INTO tickets (subject, email, priority) VALUES (?, ?, ?) RETURNING id",
                     subject, email, priority)
        return self.api(201, rows[0])

    def update_ticket(self, number: int) -> None:
        status = self.read_json().get("status")
        if status not in ("open", "closed"):
            return self.api(422, {"error": "Unknown status."})
        rows = query("UPDATE tickets SET status = ? WHERE id = ? AND NOT private RETURNING id, status", status, number)
        if not rows:
            return self.api(404, {"error": "No such ticket."})
        return self.api(200, rows[0])

    def search(self) -> None:
        term = self.params.get("q", "").strip()
        results = ""
        if term:
            rows = query("SELECT * FROM tickets WHERE NOT private AND instr(lower(subject), lower(?))", term)
            items = "".join(f"<li>#{row['id']} {escape(row['subject'])} ({row['status']})</li>" for row in rows)
            results = f"<p>{len(rows)} found for {escape(term)}</p><ul>{items}</ul>"
        self.page("Search", template("search", term=escape(term), results=results))

    def logs(self, error: str = "", status: int = 200) -> None:
        rows = query("SELECT name, length(content) AS size FROM files")
        items = "".join(f"<li>{escape(row['name'])}, {row['size']} bytes</li>" for row in rows)
        notice = "Upload complete." if "done" in self.params else error
        self.page("Send us a log", template("logs", notice=notice, items=items), status)

    def read_file(self, field: str) -> tuple[str, bytes]:
        head = f"Content-Type: {self.headers.get('Content-Type', '')}\r\n\r\n".encode()
        for part in BytesParser(policy=policy.HTTP).parsebytes(head + self.body).walk():
            if part.get_param("name", header="content-disposition") == field:
                content = part.get_payload(decode=True)
                return part.get_filename(""), content if isinstance(content, bytes) else b""
        return "", b""

    def upload(self) -> None:
        name, content = self.read_file("log")
        if not content:
            return self.logs("Choose a file that is not empty.", 400)
        if not name.endswith((".txt", ".log")) or len(content) > MAX_UPLOAD:
            return self.logs("Only .txt and .log files of up to 100 kB.", 400)
        query("INSERT INTO files (name, content) VALUES (?, ?)", name, content)
        return self.redirect(303, "/logs?done=1")


if __name__ == "__main__":
    if not query("SELECT name FROM sqlite_master"):
        db.executescript((ROOT / "schema.sql").read_text())
    address = (os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000")))
    ThreadingHTTPServer(address, Handler).serve_forever()

"""A site that shows what reached it. Like most small servers, it speaks HTTP/1.0."""

import gzip
import hashlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RELEASED = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def reply(self, body: bytes, *headers: tuple[str, str], status: int = 200) -> None:
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        route, _, rest = self.path[1:].partition("/")
        if route == "file":
            self.reply(Path(rest).read_bytes() if Path(rest).exists() else b"missing")
        elif route == "write":
            Path(rest).write_text("written")
            self.reply(b"done")
        elif route == "inner":
            location = f"http://{rest}:{os.environ['PORT']}/next?a=1"
            self.reply(b"", ("Location", location), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), status=303)
        elif route == "gzip":
            self.reply(gzip.compress(b"<p>packed</p>"), ("Content-Type", "text/html"), ("Content-Encoding", "gzip"))
        elif route == "large":
            self.reply(b"x" * 3_000_000, ("Content-Type", "text/plain"))
        elif route == "events":
            self.reply(b"data: first\n\n", ("Content-Type", "text/event-stream"))
            RELEASED.wait()
            self.wfile.write(b"data: second\n\n")
        elif route == "release":
            RELEASED.set()
            self.reply(b"released")
        elif route == "upgrade":
            self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
            for line in self.rfile:
                self.wfile.write(line.upper())
        elif route == "crash":
            print("last words")
            os._exit(3)
        elif route == "hog":
            self.reply(b"x" * (1 << 30))
        else:
            self.do_POST()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = {
            "path": self.path,
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "hash": hashlib.sha256(body).hexdigest(),
            "env": dict(os.environ),
            "arguments": sys.argv[1:],
            "pid": os.getpid(),
        }
        self.reply(json.dumps(seen).encode(), ("Content-Type", "application/json"))


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()

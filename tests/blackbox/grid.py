"""A real chromedriver behind what a Selenium Grid in a container shows of itself: commands under /wd/hub, an upload
route of its own, and a BiDi socket that it announces at an address which nobody can reach.

It prints its port, then each upload's name, and serves until its input closes. With a file `no-sockets` in the working
folder, it refuses WebSockets.
"""

import base64
import contextlib
import io
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True, start_new_session=True)
STARTED = next(line for line in driver.stdout or [] if "successfully" in line)
DRIVER = ("127.0.0.1", int(STARTED.split()[-1].rstrip(".")))
# Bound and never listening, so connections to it are refused.
unreachable = socket.socket()
unreachable.bind(("127.0.0.1", 0))


def pipe(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class Grid(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def route(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith("/session/") and self.path.endswith("/se/bidi") and not Path("no-sockets").exists():
            self.tunnel()
        elif not self.path.startswith("/wd/hub/"):
            self.answer(404, {"error": "unknown command"})
        elif self.path.endswith("/file"):
            archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(json.loads(body)["file"])))
            (name,) = archive.namelist()
            print(name, flush=True)
            self.answer(200, archive.extract(name, Path.cwd() / "uploads"))
        else:
            self.forward(body)

    do_GET = do_POST = do_DELETE = route

    def forward(self, body: bytes) -> None:
        connection = HTTPConnection(*DRIVER)
        connection.request(self.command, self.path.removeprefix("/wd/hub"), body)
        reply = connection.getresponse()
        value = json.load(reply)["value"]
        if self.path == "/wd/hub/session" and reply.status == 200:
            address = f"ws://127.0.0.1:{unreachable.getsockname()[1]}/session/{value['sessionId']}/se/bidi"
            value["capabilities"] |= {"webSocketUrl": address, "se:bidiEnabled": True}
        self.answer(reply.status, value)

    def tunnel(self) -> None:
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        with socket.create_connection(DRIVER) as upstream:
            upstream.sendall(f"GET {self.path.removesuffix('/se/bidi')} HTTP/1.1\r\n{headers}\r\n".encode())
            threading.Thread(target=pipe, args=(upstream, self.connection), daemon=True).start()
            pipe(self.connection, upstream)
        self.close_connection = True

    def answer(self, status: int, value: Any) -> None:
        body = json.dumps({"value": value}).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", 0), Grid)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
os.killpg(driver.pid, signal.SIGKILL)

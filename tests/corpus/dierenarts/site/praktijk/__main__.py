import os
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

from . import schermen  # noqa: F401  (registreert de routes)
from .web import applicatie


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


make_server(os.environ.get('HOST', '127.0.0.1'), int(os.environ.get('PORT', 8000)), applicatie, Server).serve_forever()  # noqa: PLW1508

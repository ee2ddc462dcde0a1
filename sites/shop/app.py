"""A tea shop with a cart and a checkout, on SQLite. It needs only the standard library."""

import html
import os
import re
import secrets
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlsplit

import store

HERE = Path(__file__).parent


def fill(template: str, markup: str = "", **values: object) -> str:
    safe = {name: html.escape(str(value)) for name, value in values.items()}
    return Template((HERE / "templates" / f"{template}.html").read_text()).substitute(safe, markup=markup)


def page(title: str, markup: str) -> str:
    return fill("layout", markup, title=title)


def products_page() -> str:
    return page("Teas", fill("products", "".join(fill("product", **product) for product in store.products())))


def cart_page(visitor: str, problem: str = "") -> str:
    items = store.cart_items(visitor)
    if not items:
        return page("Your cart", "<p>Your cart is empty.</p>")
    return page("Your cart", fill("cart", "".join(fill("item", **item) for item in items), problem=problem))


def orders_page(visitor: str) -> str:
    orders = "".join(fill("order", **order) for order in store.orders(visitor))
    return page("Your orders", f"<ul>{orders}</ul>" if orders else "<p>You have not ordered yet.</p>")


def problem_with(form: dict[str, str]) -> str:
    if not re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", form.get("email", "")):
        return "Please give an email address."
    if not 0 < len(form.get("address", "").strip()) <= 200:
        return "Please give an address of at most 200 characters."
    return ""


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        if path == "/":
            self.reply(200, products_page())
        elif path == "/cart":
            self.reply(200, cart_page(self.visitor()))
        elif path == "/orders":
            self.reply(200, orders_page(self.visitor()))
        elif path == "/static/site.css":
            self.reply(200, (HERE / "static" / "site.css").read_text(), {"Content-Type": "text/css"})
        else:
            self.reply(404, page("Not found", "<p>There is no such page.</p>"))

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        path = urlsplit(self.path).path
        if urlsplit(self.headers.get("Origin", "")).netloc != self.headers.get("Host"):
            self.reply(403, page("Refused", "<p>This form came from another site.</p>"))
        elif path == "/cart":
            self.add_to_cart(form)
        elif path == "/checkout":
            self.check_out(form)
        else:
            self.reply(404, page("Not found", "<p>There is no such page.</p>"))

    def add_to_cart(self, form: dict[str, str]) -> None:
        visitor = self.visitor() or secrets.token_hex(16)
        if store.add_to_cart(visitor, form.get("product", "")):
            cookie = f"visitor={visitor}; HttpOnly; SameSite=Lax; Path=/"
            self.reply(303, "", {"Location": "/cart", "Set-Cookie": cookie})
        else:
            self.reply(400, page("Not for sale", "<p>We do not sell that.</p>"))

    def check_out(self, form: dict[str, str]) -> None:
        if problem := problem_with(form):
            self.reply(400, cart_page(self.visitor(), problem))
        else:
            store.place_order(self.visitor(), form["email"], form["address"])
            self.reply(303, "", {"Location": "/orders"})

    def visitor(self) -> str:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("visitor")
        return cookie.value if cookie else ""

    def reply(self, status: int, body: str, headers: dict[str, str] | None = None) -> None:
        data = body.encode()
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    store.create()
    Server((os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000"))), Site).serve_forever()

"""The shop's products, carts and orders."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

DATABASE = Path(__file__).parent / "shop.db"
SCHEMA = """
CREATE TABLE IF NOT EXISTS products (id TEXT PRIMARY KEY, name TEXT NOT NULL, price INTEGER, stock INTEGER);
CREATE TABLE IF NOT EXISTS carts (id INTEGER PRIMARY KEY, visitor TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS items (cart INTEGER NOT NULL REFERENCES carts, product TEXT NOT NULL REFERENCES products);
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY,
    cart INTEGER NOT NULL UNIQUE REFERENCES carts,
    email TEXT NOT NULL,
    address TEXT NOT NULL,
    days INTEGER NOT NULL
);
INSERT OR IGNORE INTO products
VALUES ('assam', 'Assam', 6, 400), ('sencha', 'Sencha', 8, 250), ('oolong', 'Oolong', 11, 60);
"""


def create() -> None:
    with closing(sqlite3.connect(DATABASE)) as database:
        database.executescript(SCHEMA)


def run(statement: str, *values: object) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(DATABASE, timeout=30)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(statement, values)]


def products() -> list[dict[str, Any]]:
    sold = "SELECT count(*) FROM orders JOIN items USING (cart) WHERE product = products.id"
    return run(f"SELECT id, name, price, stock - ({sold}) AS tins FROM products")


def open_cart(visitor: str) -> int | None:
    carts = run("SELECT id FROM carts WHERE visitor = ? AND id NOT IN (SELECT cart FROM orders)", visitor)
    return carts[0]["id"] if carts else None


def add_to_cart(visitor: str, product: str) -> bool:
    if not run("SELECT id FROM products WHERE id = ?", product):
        return False
    if open_cart(visitor) is None:
        run("INSERT INTO carts (visitor) VALUES (?)", visitor)
    run("INSERT INTO items VALUES (?, ?)", open_cart(visitor), product)
    return True


def cart_items(visitor: str) -> list[dict[str, Any]]:
    return run("SELECT name, price FROM items JOIN products ON product = id WHERE cart = ?", open_cart(visitor))


def delivery_days(address: str) -> int:
    """Stands in for a courier's service, which takes a moment to answer."""
    time.sleep(0.25)
    return 5 if "isle" in address.lower() else 2


def place_order(visitor: str, email: str, address: str) -> None:
    cart = open_cart(visitor)
    if cart is None:
        return
    days = delivery_days(address)
    try:
        run("INSERT INTO orders (cart, email, address, days) VALUES (?, ?, ?, ?)", cart, email, address, days)
    except sqlite3.IntegrityError:
        # Another request has just ordered this cart.
        if open_cart(visitor) == cart:
            raise


def orders(visitor: str) -> list[dict[str, Any]]:
    teas = "SELECT group_concat(name, ', ') FROM items JOIN products ON product = products.id WHERE cart = carts.id"
    columns = f"orders.id, email, address, days, ({teas}) AS teas"
    return run(f"SELECT {columns} FROM orders JOIN carts ON orders.cart = carts.id WHERE visitor = ?", visitor)

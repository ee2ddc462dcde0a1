"""Claims, kept in SQLite."""

import sqlite3
from contextlib import closing

SCHEMA = """CREATE TABLE IF NOT EXISTS claims (
    id INTEGER PRIMARY KEY, owner TEXT, purpose TEXT, category TEXT, amount REAL, receipt_name TEXT, receipt BLOB)"""


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    with closing(sqlite3.connect("claims.db")) as db, db:
        db.row_factory = sqlite3.Row
        return db.execute(sql, values).fetchall()


def add(owner: str, purpose: str, category: str, amount: float, receipt: tuple[str, bytes]) -> None:
    query("INSERT INTO claims VALUES (NULL, ?, ?, ?, ?, ?, ?)", owner, purpose, category, amount, *receipt)


def claims_of(owner: str) -> list[sqlite3.Row]:
    return query("SELECT * FROM claims WHERE owner = ? ORDER BY id DESC", owner)


def prepare() -> None:
    query(SCHEMA)
    if not query("SELECT id FROM claims"):
        add("noor", "Printer paper", "Supplies", 8.5, ("paper.txt", b"Paper 8.50"))
        add("felix", "Dinner with a supplier", "Meals", 64, ("dinner.txt", b"Dinner 64.00"))

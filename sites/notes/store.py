"""Users and their notes, in SQLite."""

import sqlite3
from contextlib import closing
from pathlib import Path

from werkzeug.security import generate_password_hash

DATABASE = Path(__file__).with_name("notes.db")
SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, password TEXT NOT NULL);
CREATE TABLE notes (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL);
"""


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    with closing(sqlite3.connect(DATABASE)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return connection.execute(sql, values).fetchall()


def create() -> None:
    if DATABASE.exists():
        return
    with closing(sqlite3.connect(DATABASE)) as connection:
        connection.executescript(SCHEMA)
    for name, password in (("ada", "plum-orchard-7"), ("ben", "slate-harbour-3")):
        # Few rounds, so that the sample starts quickly. A real site keeps the default.
        query(
            "INSERT INTO users (name, password) VALUES (?, ?)",
            name,
            generate_password_hash(password, "pbkdf2:sha256:1000"),
        )
    add_note(1, "Welcome", "Notes are private to you.")
    add_note(2, "Gift ideas", "A kite for Ada.")


def user_named(name: str) -> sqlite3.Row | None:
    return next(iter(query("SELECT * FROM users WHERE name = ?", name)), None)


def notes_of(owner: int) -> list[sqlite3.Row]:
    return query("SELECT * FROM notes WHERE owner = ? ORDER BY id DESC", owner)


def note(owner: int, note_id: int) -> sqlite3.Row | None:
    return next(iter(query("SELECT * FROM notes WHERE owner = ? AND id = ?", owner, note_id)), None)


def add_note(owner: int, title: str, body: str) -> int:
    return int(
        query("INSERT INTO notes (owner, title, body) VALUES (?, ?, ?) RETURNING id", owner, title, body)[0]["id"]
    )


def delete_note(owner: int, note_id: int) -> None:
    query("DELETE FROM notes WHERE owner = ? AND id = ?", owner, note_id)

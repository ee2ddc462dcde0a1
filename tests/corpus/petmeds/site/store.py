"""Storage and mail. Run this module to create the database with its seed data."""

import hashlib
import secrets
import sqlite3
from email.message import EmailMessage
from pathlib import Path

ROOT = Path(__file__).parent
DATABASE = ROOT / "petmeds.sqlite3"
SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE, password TEXT, role TEXT, sitter TEXT);
CREATE TABLE sessions (sid TEXT PRIMARY KEY, csrf TEXT, user_id INTEGER);
CREATE TABLE treatments (id INTEGER PRIMARY KEY, owner_id INTEGER, pet TEXT, drug TEXT, dose_mg REAL,
    schedule TEXT, ends_on TEXT, remaining INTEGER);
CREATE TABLE refills (id INTEGER PRIMARY KEY, treatment_id INTEGER, doses INTEGER, status TEXT DEFAULT 'open');
"""


def connect() -> sqlite3.Connection:
    db = sqlite3.connect(DATABASE)
    db.row_factory = sqlite3.Row
    return db


def hash_password(password: str, salt: str = "") -> str:
    salt = salt or secrets.token_hex(8)
    return f"{salt}${hashlib.scrypt(password.encode(), salt=salt.encode(), n=4096, r=8, p=1).hex()}"


def send_mail(to: str, subject: str, text: str) -> None:
    message = EmailMessage()
    message["From"] = "desk@petmeds.example"
    message["To"] = to
    message["Subject"] = subject
    message.set_content(text)
    (ROOT / "outbox").mkdir(exist_ok=True)
    (ROOT / "outbox" / f"{secrets.token_hex(8)}.eml").write_bytes(bytes(message))


def seed() -> None:
    DATABASE.unlink(missing_ok=True)
    with connect() as db:
        db.executescript(SCHEMA)
        db.executemany("INSERT INTO users VALUES (?, ?, ?, ?, ?, ?)", [
            (1, "Dr Okafor", "vet@petmeds.example", hash_password("cold-stethoscope"), "vet", ""),
            (2, "Priya", "priya@petmeds.example", hash_password("biscuit-walkies"), "owner", "sam@sitters.example"),
            (3, "Tomas", "tomas@petmeds.example", hash_password("juniper-purrs"), "owner", "lee@sitters.example"),
        ])
        db.executemany("INSERT INTO treatments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [
            (1, 3, "Juniper", "Methimazole", 2.5, "twice", "2035-06-30", 18),
            (2, 2, "Biscuit", "Carprofen", 25, "twice", "2035-02-14", 12),
            (3, 2, "Biscuit", "Omeprazole", 10, "daily", "2035-03-01", 9),
            (4, 2, "Clover", "Meloxicam", 0.5, "weekly", "2035-01-20", 0),
            (5, 3, "Rufus", "Gabapentin", 100, "daily", "2035-05-05", 3),
        ])
        db.executemany("INSERT INTO refills (treatment_id, doses) VALUES (?, ?)", [(5, 30), (1, 60)])


if __name__ == "__main__":
    seed()

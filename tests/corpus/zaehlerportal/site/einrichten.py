"""Legt die Datenbank mit Beispieldaten und den Sitzungsschlüssel an."""

import secrets
import sqlite3
from pathlib import Path

from werkzeug.security import generate_password_hash

ORDNER = Path(__file__).parent
(ORDNER / "sitzung.key").write_text(secrets.token_hex(32))
(ORDNER / "portal.db").unlink(missing_ok=True)
db = sqlite3.connect(ORDNER / "portal.db")
db.executescript("""
CREATE TABLE kunden (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE, passwort TEXT,
                     telefon TEXT, mobil TEXT, rechnung TEXT, werbung INTEGER);
CREATE TABLE zaehler (id INTEGER PRIMARY KEY, kunde_id INTEGER, nummer TEXT, sparte TEXT, einheit TEXT,
                      abschlag_cent INTEGER, zahltag INTEGER);
CREATE TABLE staende (id INTEGER PRIMARY KEY, zaehler_id INTEGER, datum TEXT, wert INTEGER, abgerechnet INTEGER);
INSERT INTO zaehler VALUES (1, 1, 'S-40117', 'Strom', 'kWh', 7800, 1), (2, 1, 'G-22904', 'Gas', 'm³', 11200, 1),
                           (3, 2, 'S-51862', 'Strom', 'kWh', 6400, 1), (4, 2, 'W-07331', 'Wasser', 'm³', 2900, 1);
INSERT INTO staende VALUES (1, 1, '2023-12-31', 18240, 1), (2, 2, '2023-12-31', 5310, 1),
                           (3, 3, '2023-12-31', 9075, 1), (4, 4, '2023-12-31', 412, 1),
                           (5, 2, '2024-03-31', 5977, 0), (6, 3, '2024-03-28', 9630, 0),
                           (7, 2, '2024-06-30', 8123, 0);
""")
for name, email, passwort, telefon, mobil in [
    ("Anna Krüger", "anna@example.org", "lindenweg12", "05551 4410", "0171 5550101"),
    ("Bernd Öztürk", "bernd@example.org", "amhafen7", "05551 9023", "0160 5550188"),
]:
    db.execute(
        "INSERT INTO kunden VALUES (NULL, ?, ?, ?, ?, ?, 'post', 0)",
        (name, email, generate_password_hash(passwort, "pbkdf2:sha256:500"), telefon, mobil),
    )
db.commit()

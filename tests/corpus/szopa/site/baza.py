"""Baza szopy. Uruchomiony wprost zakłada tabele i dane początkowe."""

import hashlib
import secrets
import sqlite3
from datetime import date, timedelta
from pathlib import Path

PLIK = Path(__file__).with_name("szopa.db")
SCHEMAT = """
CREATE TABLE osoby (id INTEGER PRIMARY KEY, login TEXT UNIQUE, imie TEXT, email TEXT, telefon TEXT,
    grzadka INTEGER, gospodarz INTEGER, sol TEXT, skrot TEXT);
CREATE TABLE narzedzia (id INTEGER PRIMARY KEY, nazwa TEXT, sztuk INTEGER, kaucja INTEGER);
CREATE TABLE wypozyczenia (id INTEGER PRIMARY KEY, osoba_id INTEGER, narzedzie_id INTEGER, sztuk INTEGER,
    termin TEXT, kaucja INTEGER, uwagi TEXT, przedluzone INTEGER DEFAULT 0, zwrocono TEXT);
CREATE TABLE usterki (id INTEGER PRIMARY KEY, osoba_id INTEGER, narzedzie_id INTEGER, opis TEXT, pilna INTEGER);
"""


def polacz():
    db = sqlite3.connect(PLIK)
    db.row_factory = sqlite3.Row
    return db


def skrot(haslo, sol):
    return hashlib.pbkdf2_hmac("sha256", haslo.encode(), sol.encode(), 500).hex()


def zaloz():
    PLIK.unlink(missing_ok=True)
    with polacz() as db:
        db.executescript(SCHEMAT)
        for login, imie, telefon, grzadka, gospodarz, haslo in [
            ("halina", "Halina Wrona", "600100200", 1, 1, "nagietek-61"),
            ("marek", "Marek Sowa", "601300400", 14, 0, "rabarbar-14"),
            ("zofia", "Zofia Kruk", "602500600", 22, 0, "koperek-22"),
        ]:
            sol = secrets.token_hex(8)
            db.execute("INSERT INTO osoby VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                       (login, imie, f"{login}@ogrod.example", telefon, grzadka, gospodarz, sol, skrot(haslo, sol)))
        db.executemany("INSERT INTO narzedzia VALUES (NULL, ?, ?, ?)", [
            ("Szpadel", 5, 10), ("Taczka", 2, 40), ("Sekator", 4, 15), ("Grabie", 6, 5), ("Kosiarka", 1, 100),
        ])
        for osoba, narzedzie, kaucja, dni in [(2, 3, 15, 3), (3, 2, 40, 5), (2, 4, 5, 6), (3, 3, 15, 2)]:
            db.execute("INSERT INTO wypozyczenia VALUES (NULL, ?, ?, 1, ?, ?, '', 0, NULL)",
                       (osoba, narzedzie, str(date.today() + timedelta(days=dni)), kaucja))  # noqa: DTZ011


if __name__ == "__main__":
    zaloz()

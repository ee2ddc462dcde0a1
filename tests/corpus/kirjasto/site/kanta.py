"""Tietokanta. Komento `python3 kanta.py` luo taulut ja alkutiedot."""
import hashlib
import secrets
import sqlite3
from datetime import datetime, timedelta
from pathlib import Path

TIEDOSTO = Path(__file__).with_name("kirjasto.db")
TAULUT = """
CREATE TABLE jasenet (id INTEGER PRIMARY KEY, tunnus TEXT UNIQUE NOT NULL, nimi TEXT NOT NULL, sposti TEXT NOT NULL,
  puhelin TEXT NOT NULL, osoite TEXT NOT NULL, muistutukset INTEGER NOT NULL, suola TEXT NOT NULL, tiiviste TEXT NOT NULL);
CREATE TABLE istunnot (avain TEXT PRIMARY KEY, jasen_id INTEGER NOT NULL, csrf TEXT NOT NULL, ilmoitus TEXT);
CREATE TABLE tavarat (id INTEGER PRIMARY KEY, omistaja_id INTEGER NOT NULL REFERENCES jasenet, nimi TEXT NOT NULL,
  laji TEXT NOT NULL, maara INTEGER NOT NULL, pantti_snt INTEGER NOT NULL, kuvaus TEXT NOT NULL, piilotettu INTEGER NOT NULL DEFAULT 0);
CREATE TABLE lainat (id INTEGER PRIMARY KEY, tavara_id INTEGER NOT NULL REFERENCES tavarat, jasen_id INTEGER NOT NULL REFERENCES jasenet,
  kpl INTEGER NOT NULL, erapaiva TEXT NOT NULL, uusittu INTEGER NOT NULL DEFAULT 0, palautettu TEXT, kunto TEXT);
"""


def yhteys():
    db = sqlite3.connect(TIEDOSTO)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA foreign_keys = ON")
    return db


def tiiviste(salasana, suola):
    return hashlib.pbkdf2_hmac("sha256", salasana.encode(), suola.encode(), 1000).hex()


def alusta():
    TIEDOSTO.unlink(missing_ok=True)
    db = yhteys()
    db.executescript(TAULUT)
    for *tiedot, salasana in [
        ("aino", "Aino Virtanen", "aino@example.org", "040 111 2233", "Koivukuja 3", 1, "mustikka-71"),
        ("eero", "Eero Mäkelä", "eero@example.org", "050 444 5566", "Myllytie 12 B", 1, "saunavihta-5"),
        ("helmi", "Helmi Salo", "helmi@example.org", "044 777 8899", "Rantapolku 8", 0, "lakka-2020"),
    ]:
        suola = secrets.token_hex(8)
        db.execute("INSERT INTO jasenet VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (*tiedot, suola, tiiviste(salasana, suola)))
    db.executemany("INSERT INTO tavarat VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", [
        (2, "Akkuporakone", "tyokalu", 2, 2000, "Kaksi akkua ja laturi.", 0),
        (3, "Ruuvipuristin", "tyokalu", 6, 250, "Kita 30 cm.", 0),
        (3, "Seitsemän veljestä", "kirja", 2, 0, "Kuvitettu laitos.", 0),
        (1, "Oksasakset", "piha", 3, 500, "Teleskooppivarsi.", 0),
        (1, "Sieniopas", "kirja", 2, 0, "Mahtuu taskuun.", 0),
        (2, "Kottikärryt", "piha", 2, 1000, "Ilmakumirengas.", 0),
        (3, "Pylväsporakone", "tyokalu", 1, 5000, "Johto rikki, ei saa käyttää.", 1),
        (3, "Kalevala", "kirja", 1, 0, "Vuoden 1949 painos.", 0),
    ])
    for tavara, jasen, kpl, paivia, uusittu in [(3, 1, 1, 5, 0), (6, 1, 1, 2, 2), (8, 1, 1, 9, 1), (4, 2, 2, 3, 0),
                                                (5, 2, 1, 11, 1), (1, 3, 1, 6, 0), (5, 3, 1, 4, 0)]:
        db.execute("INSERT INTO lainat (tavara_id, jasen_id, kpl, erapaiva, uusittu) VALUES (?, ?, ?, ?, ?)",
                   (tavara, jasen, kpl, (datetime.now().astimezone().date() + timedelta(days=paivia)).isoformat(), uusittu))
    db.commit()


if __name__ == "__main__":
    alusta()

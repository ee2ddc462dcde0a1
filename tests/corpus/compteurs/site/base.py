"""Base de données et courrier. Lancé seul, ce module crée les données de départ."""

import hashlib
import secrets
import sqlite3
from email.message import EmailMessage
from pathlib import Path

RACINE = Path(__file__).parent
SCHEMA = """
CREATE TABLE residents (id INTEGER PRIMARY KEY, nom TEXT, courriel TEXT UNIQUE, empreinte TEXT,
    telephone TEXT DEFAULT '', syndic INTEGER DEFAULT 0);
CREATE TABLE sessions (cle TEXT PRIMARY KEY, jeton TEXT, resident_id INTEGER, message TEXT DEFAULT '');
CREATE TABLE releves (id INTEGER PRIMARY KEY, resident_id INTEGER, compteur TEXT, litres INTEGER, jour TEXT,
    remarque TEXT, etat TEXT DEFAULT 'en attente');
CREATE TABLE incidents (id INTEGER PRIMARY KEY, resident_id INTEGER, urgence TEXT, description TEXT);
"""


def ouvrir() -> sqlite3.Connection:
    db = sqlite3.connect(RACINE / "compteurs.db")
    db.row_factory = sqlite3.Row
    return db


def empreinte(mot: str, sel: str = "") -> str:
    sel = sel or secrets.token_hex(8)
    return sel + ":" + hashlib.pbkdf2_hmac("sha256", mot.encode(), sel.encode(), 60_000).hex()


def envoyer(destinataire: str, objet: str, texte: str) -> None:
    message = EmailMessage()
    message["From"] = "residence@tilleuls.example"
    message["To"] = destinataire
    message["Subject"] = objet
    message.set_content(texte)
    dossier = RACINE / "courrier"
    dossier.mkdir(exist_ok=True)
    (dossier / f"{secrets.token_hex(8)}.eml").write_bytes(bytes(message))


def installer() -> None:
    (RACINE / "compteurs.db").unlink(missing_ok=True)
    with ouvrir() as db:
        db.executescript(SCHEMA)
        db.executemany("INSERT INTO residents VALUES (?, ?, ?, ?, ?, ?)", [
            (1, "Hélène Roux", "syndic@tilleuls.example", empreinte("loge-du-gardien"), "0140000001", 1),
            (2, "Maëlle Perrin", "maelle@tilleuls.example", empreinte("glycine-au-balcon"), "0600000002", 0),
            (3, "Idriss Benali", "idriss@tilleuls.example", empreinte("velo-dans-la-cour"), "0600000003", 0),
        ])
        db.executemany("INSERT INTO releves VALUES (?, ?, ?, ?, ?, ?, ?)", [
            (1, 2, "froide", 101_200, "2024-01-05", "Début d'année", "validé"),
            (2, 3, "froide", 88_040, "2024-01-06", "Emménagement", "validé"),
            (3, 2, "chaude", 41_375, "2024-04-02", "Cuisine", "en attente"),
            (4, 2, "froide", 110_900, "2024-04-02", "Doublon", "en attente"),
            (5, 3, "chaude", 30_615, "2024-04-08", "Salle de bains", "en attente"),
            (6, 3, "jardin", 5_250, "2024-04-09", "Arrosage", "en attente"),
        ])


if __name__ == "__main__":
    installer()

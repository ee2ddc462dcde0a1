"""Schema und Startdaten. Alle Beträge stehen in Cent."""
import hashlib
import sqlite3
from pathlib import Path

DATEI = Path(__file__).with_name("kasse.db")
SCHEMA = """
CREATE TABLE mitglied (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE, rolle TEXT, passwort TEXT,
    iban TEXT, zahlweise TEXT, rundbrief INTEGER);
CREATE TABLE auslage (id INTEGER PRIMARY KEY, mitglied_id INTEGER REFERENCES mitglied, zweck TEXT, abteilung TEXT,
    datum TEXT, cent INTEGER, status TEXT DEFAULT 'offen', vermerk TEXT DEFAULT '', geprueft_von INTEGER);
CREATE TABLE beitrag (id INTEGER PRIMARY KEY, mitglied_id INTEGER REFERENCES mitglied, titel TEXT, cent INTEGER,
    bezahlt INTEGER DEFAULT 0, mahnstufe INTEGER DEFAULT 0);
CREATE TABLE buchung (id INTEGER PRIMARY KEY, text TEXT, cent INTEGER);
CREATE TABLE sitzung (schluessel TEXT PRIMARY KEY, mitglied_id INTEGER);
"""


def verbinden():
    db = sqlite3.connect(DATEI)
    db.row_factory = sqlite3.Row
    return db


def pruefwert(passwort, salz):
    return hashlib.pbkdf2_hmac("sha256", passwort.encode(), salz.encode(), 1000).hex()


if __name__ == "__main__":
    DATEI.unlink(missing_ok=True)
    with verbinden() as db:
        db.executescript(SCHEMA)
        for name, email, rolle, passwort, iban, zahlweise, rundbrief in [
            ("Gudrun Albers", "gudrun@tsv-eichenau.example", "kassenwart", "Saldo-1908", "DE02120300000000202051", "jährlich", 1),
            ("Jonas Brandt", "jonas@post.example", "mitglied", "Elfmeter-11", "DE02500105170137075030", "jährlich", 1),
            ("Meike Özdemir", "meike@post.example", "mitglied", "Rueckhand-40", "DE02100500000054540402", "halbjährlich", 0),
        ]:
            db.execute("INSERT INTO mitglied VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                       (name, email, rolle, pruefwert(passwort, email), iban, zahlweise, rundbrief))
        db.executemany("INSERT INTO auslage (mitglied_id, zweck, abteilung, datum, cent, status) VALUES (?, ?, ?, ?, ?, ?)", [
            (2, "Trikotwäsche", "Fußball", "2025-03-02", 2400, "genehmigt"),
            (3, "Tennisbälle", "Tennis", "2025-04-11", 6890, "offen"),
            (2, "Eckfahnen", "Fußball", "2025-04-19", 4550, "offen"),
            (1, "Porto Einladungen", "Gesamtverein", "2025-04-22", 3825, "offen"),
            (3, "Blumen Siegerehrung", "Tennis", "2025-05-03", 3200, "offen"),
            (2, "Grillkohle Sommerfest", "Jugend", "2025-06-14", 1799, "offen"),
            (3, "Netzreparatur", "Tennis", "2025-02-08", 11200, "genehmigt"),
            (1, "Aktenordner", "Gesamtverein", "2025-01-15", 1260, "abgelehnt"),
        ])
        db.executemany("INSERT INTO beitrag (mitglied_id, titel, cent, bezahlt, mahnstufe) VALUES (?, ?, ?, ?, ?)", [
            (1, "Jahresbeitrag 2025", 9600, 1, 0), (2, "Jahresbeitrag 2025", 9600, 0, 1),
            (3, "Jahresbeitrag 2025", 9600, 1, 0), (3, "Platzumlage Tennis", 4500, 0, 0),
            (2, "Trainingslager", 12000, 0, 0), (3, "Hallenzeit Winter", 6000, 0, 2), (1, "Gymnastikkurs", 3000, 0, 0),
        ])
        db.executemany("INSERT INTO buchung (text, cent) VALUES (?, ?)", [
            ("Übertrag 2024", 418250), ("Jahresbeitrag 2025, Gudrun Albers", 9600), ("Jahresbeitrag 2025, Meike Özdemir", 9600),
            ("Erstattung Netzreparatur", -11200), ("Erstattung Trikotwäsche", -2400),
        ])

"""Creates the choir's database and session key."""

import secrets
import sqlite3
from pathlib import Path

from werkzeug.security import generate_password_hash

HERE = Path(__file__).parent
(HERE / "session.key").write_text(secrets.token_hex(32))
(HERE / "choir.db").unlink(missing_ok=True)
with sqlite3.connect(HERE / "choir.db") as db:
    db.executescript("""
    CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE, password TEXT, voice TEXT,
        phone TEXT, share_phone INTEGER, officer INTEGER, dues INTEGER);
    CREATE TABLE rehearsals (id INTEGER PRIMARY KEY, title TEXT, day TEXT, minutes INTEGER, venue TEXT);
    CREATE TABLE replies (member_id INTEGER, rehearsal_id INTEGER, answer TEXT, PRIMARY KEY (member_id, rehearsal_id));
    CREATE TABLE payments (id INTEGER PRIMARY KEY, member_id INTEGER, pence INTEGER, method TEXT, reference TEXT,
        confirmed INTEGER DEFAULT 0);
    INSERT INTO rehearsals VALUES (1, 'Fauré read-through', '2031-03-04', 120, 'Parish hall'),
        (2, 'Tallis sectionals', '2031-03-11', 90, 'Vestry');
    INSERT INTO replies VALUES (2, 1, 'yes'), (3, 1, 'no'), (3, 2, 'yes');
    INSERT INTO payments VALUES (1, 2, 2000, 'cash', 'January envelope', 1), (2, 3, 1500, 'transfer', 'PN-SPRING', 0),
        (3, 3, 1000, 'cash', 'Duplicate entry', 0), (4, 2, 500, 'cash', 'Tea break', 0);
    """)
    for name, email, password, *rest in [
        ("Miriam Holt", "miriam@choir.example", "downbeat-44", "alto", "07700 900101", 1, 1, 9000),
        ("Owen Pryce", "owen@choir.example", "top-b-flat", "tenor", "07700 900202", 0, 0, 9000),
        ("Priya Nair", "priya@choir.example", "fermata-68", "soprano", "07700 900303", 1, 0, 6000),
    ]:
        hashed = generate_password_hash(password, "pbkdf2:sha256:500")
        db.execute("INSERT INTO members VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (name, email, hashed, *rest))

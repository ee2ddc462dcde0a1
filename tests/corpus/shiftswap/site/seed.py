import secrets

from db import Database, hash_password

SCHEMA = [
    "DROP TABLE IF EXISTS swaps, shifts, staff",
    """CREATE TABLE staff (
        id serial PRIMARY KEY, name text NOT NULL, email text UNIQUE NOT NULL, phone text NOT NULL DEFAULT '',
        manager boolean NOT NULL, salt text NOT NULL, password text NOT NULL)""",
    """CREATE TABLE shifts (
        id serial PRIMARY KEY, staff_id int NOT NULL REFERENCES staff, day date NOT NULL,
        station text NOT NULL, starts time NOT NULL, hours int NOT NULL)""",
    """CREATE TABLE swaps (
        id serial PRIMARY KEY, shift_id int NOT NULL REFERENCES shifts, offered_by int NOT NULL REFERENCES staff,
        taken_by int REFERENCES staff, reason text NOT NULL, status text NOT NULL DEFAULT 'open')""",
]
STAFF = [("Priya Nair", "priya", False), ("Tom Walsh", "tom", False), ("Lena Berg", "lena", False),
         ("Grace Obi", "grace", True)]
SHIFTS = [(1, "2032-03-01", "Bakery", "06:00", 8), (2, "2032-03-02", "Tills", "09:00", 6),
          (3, "2032-03-03", "Deli", "12:00", 8), (1, "2032-03-04", "Stockroom", "07:00", 4),
          (3, "2032-03-05", "Flowers", "10:00", 5), (1, "2032-03-03", "Cafe", "11:00", 6)]
SWAPS = [(3, 3, None, "Dentist appointment", "open"), (4, 1, 3, "School play", "claimed")]

with Database() as db:
    for statement in SCHEMA:
        db.run(statement)
    for name, login, manager in STAFF:
        salt = secrets.token_hex(8)
        db.run(
            "INSERT INTO staff (name, email, manager, salt, password) VALUES (:n, :e, :m, :s, :p)",
            n=name, e=f"{login}@grocer.example", m=manager, s=salt, p=hash_password(f"{login}-rota", salt),
        )
    for who, day, station, starts, hours in SHIFTS:
        db.run(
            "INSERT INTO shifts (staff_id, day, station, starts, hours) VALUES (:w, :d, :s, :t, :h)",
            w=who, d=day, s=station, t=starts, h=hours,
        )
    for shift, offered_by, taken_by, reason, status in SWAPS:
        db.run(
            "INSERT INTO swaps (shift_id, offered_by, taken_by, reason, status) VALUES (:s, :o, :t, :r, :st)",
            s=shift, o=offered_by, t=taken_by, r=reason, st=status,
        )

import os
import sqlite3

from .web import DATABASE, versleutel

if os.path.exists(DATABASE):
    os.remove(DATABASE)
db = sqlite3.connect(DATABASE)
db.executescript('''
create table klant (id integer primary key, naam text, email text unique, wachtwoord text, arts integer);
create table dier (id integer primary key, klant_id integer, naam text, soort text, gram integer, allergie text);
create table tijdvak (id integer primary key, begin text, dier_id integer, reden text);
create table recept (id integer primary key, dier_id integer, middel text, herhalingen integer);
create table aanvraag (id integer primary key, recept_id integer, status text default 'open');
insert into dier values (1, 3, 'Saar', 'kat', 4200, ''), (2, 2, 'Bobbie', 'hond', 18400, 'penicilline'),
  (3, 2, 'Minoes', 'kat', 3900, ''), (4, 4, 'Flap', 'konijn', 1650, ''), (5, 4, 'Bobbie', 'cavia', 980, '');
insert into tijdvak values (1, '2031-05-12 09:00', 1, 'Vaccinatie'), (2, '2031-05-12 09:30', null, null),
  (3, '2031-05-12 10:00', 2, 'Controle heup'), (4, '2031-05-13 14:00', null, null),
  (5, '2031-05-13 14:30', 4, 'Tanden vijlen'), (6, '2031-05-14 11:00', null, null), (7, '2031-05-20 15:00', 2, 'Bloedonderzoek');
insert into recept values (1, 1, 'Thiamazol', 2), (2, 2, 'Meloxicam', 3), (3, 3, 'Prednisolon', 0), (4, 4, 'Cisapride', 1);
insert into aanvraag values (1, 3, 'klaar'), (2, 4, 'open'), (3, 1, 'open');
''')
for naam, email, wachtwoord, arts in (
        ('Els de Wit', 'els@dewilg.example', 'stethoscoop-5', 1),
        ('Joris Bakker', 'joris@post.example', 'tennisbal-18', 0),
        ('Fatima Amrani', 'fatima@post.example', 'krabpaal-42', 0),
        ('Pim Visser', 'pim@post.example', 'worteltje-9', 0)):
    db.execute('insert into klant values (null, ?, ?, ?, ?)', (naam, email, versleutel(wachtwoord, os.urandom(8).hex()), arts))
db.commit()

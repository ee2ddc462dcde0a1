"""Een klein raamwerk bovenop WSGI."""
import hashlib
import os
import re
import secrets
import smtplib
import sqlite3
from contextlib import closing
from email.message import EmailMessage
from html import escape
from http import HTTPStatus
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

DATABASE = 'praktijk.db'
BALIE = 'balie@dewilg.example'
ROUTES = []
SESSIES = {}

OPMAAK = '''<!doctype html><html lang="nl"><meta charset="utf-8"><title>{titel} | De Wilg</title>
<link rel="icon" href="data:,">
<style>body {{ font-family: Verdana, sans-serif; margin: 2rem }} nav {{ display: flex; gap: 1rem }}
label {{ display: block; margin: .5rem 0 }} td {{ padding: .3rem .6rem }}</style>
<nav>{menu}</nav><h1>{titel}</h1><p role="status">{melding}</p>{inhoud}</html>'''


class Fout(Exception):
    def __init__(self, status, tekst):
        self.status, self.tekst = status, tekst


def versleutel(wachtwoord, zout):
    return zout + '$' + hashlib.pbkdf2_hmac('sha256', wachtwoord.encode(), zout.encode(), 20000).hex()


def route(methode, patroon, toegang='klant'):
    def registreer(functie):
        ROUTES.append((methode, re.compile(patroon), toegang, functie))
        return functie
    return registreer


def mail(aan, onderwerp, tekst):
    bericht = EmailMessage()
    bericht['From'], bericht['To'], bericht['Subject'] = BALIE, aan, onderwerp
    bericht.set_content(tekst)
    with smtplib.SMTP(os.environ['SMTP_HOST'], int(os.environ['SMTP_PORT']), 'localhost', timeout=5) as smtp:
        smtp.send_message(bericht)


class Verzoek:
    def __init__(self, omgeving, db):
        self.db = db
        koekje = SimpleCookie(omgeving.get('HTTP_COOKIE', '')).get('sessie')
        if koekje and koekje.value in SESSIES:
            self.sleutel, self.sessie = koekje.value, SESSIES[koekje.value]
        else:
            self.nieuwe_sessie()
        lengte = int(omgeving.get('CONTENT_LENGTH') or 0)
        self.velden = dict(parse_qsl(omgeving['wsgi.input'].read(lengte).decode()))
        self.klant = self.rij('select * from klant where id = ?', self.sessie.get('klant'))

    def nieuwe_sessie(self):
        self.sleutel = secrets.token_hex(16)
        self.sessie = SESSIES[self.sleutel] = {'teken': secrets.token_hex(16)}

    def veld(self, naam):
        return self.velden.get(naam, '').strip()

    def sql(self, opdracht, *waarden):
        return self.db.execute(opdracht, waarden)

    def rij(self, opdracht, *waarden):
        return self.sql(opdracht, *waarden).fetchone()

    def formulier(self, actie, knop, velden=''):
        return (f'<form method="post" action="{actie}"><input type="hidden" name="teken" value="{self.sessie["teken"]}">'
                f'{velden}<button>{knop}</button></form>')

    def pagina(self, titel, inhoud, status=200):
        menu = ''
        if self.klant:
            menu = '<a href="/">Mijn dieren</a><a href="/afspraken">Afspraken</a><a href="/recepten">Recepten</a>'
            if self.klant['arts']:
                menu += '<a href="/praktijk">Praktijk</a>'
            menu += self.formulier('/uitloggen', 'Uitloggen')
        melding = escape(self.sessie.pop('melding', ''))
        return status, [], OPMAAK.format(titel=escape(titel), menu=menu, melding=melding, inhoud=inhoud)

    def door(self, pad, melding=''):
        self.sessie['melding'] = melding
        return 303, [('Location', pad)], ''


def verdeel(v, methode, pad):
    for verwacht, patroon, toegang, functie in ROUTES:
        treffer = patroon.fullmatch(pad)
        if not treffer or verwacht != methode:
            continue
        if toegang != 'iedereen' and not v.klant:
            return v.door('/inloggen')
        if toegang == 'arts' and not v.klant['arts']:
            raise Fout(403, 'Alleen voor de praktijk')
        if methode == 'POST' and v.veld('teken') != v.sessie['teken']:
            raise Fout(403, 'Het formulier is verlopen')
        with v.db:
            return functie(v, *map(int, treffer.groups()))
    raise Fout(404, 'Pagina niet gevonden')


def applicatie(omgeving, begin):
    with closing(sqlite3.connect(DATABASE)) as db:
        db.row_factory = sqlite3.Row
        v = Verzoek(omgeving, db)
        try:
            status, koppen, tekst = verdeel(v, omgeving['REQUEST_METHOD'], omgeving['PATH_INFO'])
        except Fout as fout:
            status, koppen, tekst = v.pagina(fout.tekst, '', fout.status)
    koppen += [('Content-Type', 'text/html; charset=utf-8'), ('Set-Cookie', f'sessie={v.sleutel}; HttpOnly; Path=/')]
    begin(f'{status} {HTTPStatus(status).phrase}', koppen)
    return [tekst.encode()]

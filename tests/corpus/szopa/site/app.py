"""Szopa: wypożyczalnia narzędzi ogrodu społecznego."""

import logging
import os
import re
import secrets
from contextlib import closing
from datetime import date, timedelta
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import baza
import poczta
import widoki

logger = logging.getLogger("szopa")
OKRESY = (3, 7, 14)
MAKS_SZTUK = 3
SESJE = {}
TRASY = []
NARZEDZIA = """SELECT n.*, n.sztuk - (SELECT COALESCE(SUM(sztuk), 0) FROM wypozyczenia
    WHERE narzedzie_id = n.id AND zwrocono IS NULL) AS wolne FROM narzedzia n"""
OTWARTE = """SELECT w.*, n.nazwa, o.imie, o.email, o.telefon FROM wypozyczenia w
    JOIN narzedzia n ON n.id = w.narzedzie_id JOIN osoby o ON o.id = w.osoba_id WHERE w.zwrocono IS NULL"""


class Odmowa(Exception):
    def __init__(self, kod, powod):
        self.kod, self.powod = kod, powod


def trasa(metoda, wzor, dostep="czlonek"):
    def dodaj(funkcja):
        TRASY.append((metoda, re.compile(wzor), dostep, funkcja))
        return funkcja
    return dodaj


def pokaz(z, tytul, tresc, kod=200):
    return kod, {}, widoki.strona(z, tytul, tresc)


def dalej(z, adres, komunikat=""):
    z.sesja["komunikat"] = komunikat
    return 303, {"Location": adres}, ""


def liczba(z, pole):
    tekst = z.dane.get(pole, "")
    if not re.fullmatch(r"[0-9]{1,6}", tekst):
        raise Odmowa(400, "Podaj poprawną liczbę.")
    return int(tekst)


def jeden(z, sql, *parametry):
    wiersz = z.db.execute(sql, parametry).fetchone()
    if wiersz is None:
        raise Odmowa(404, "Nie znaleziono wpisu.")
    return wiersz


def wlasne(z, numer):
    return jeden(z, OTWARTE + " AND w.id = ? AND w.osoba_id = ?", numer, z.osoba["id"])


@trasa("GET", "/styl.css", "gosc")
def styl(z):
    return 200, {"Content-Type": "text/css"}, (Path(__file__).parent / "static/styl.css").read_text()


@trasa("GET", "/logowanie", "gosc")
def logowanie(z):
    return pokaz(z, "Logowanie", widoki.logowanie(z))


@trasa("POST", "/logowanie", "gosc")
def zaloguj(z):
    osoba = z.db.execute("SELECT * FROM osoby WHERE login = ?", (z.dane.get("login", ""),)).fetchone()
    if not osoba or not secrets.compare_digest(osoba["skrot"], baza.skrot(z.dane.get("haslo", ""), osoba["sol"])):
        raise Odmowa(401, "Zły login lub hasło.")
    z.nowa_sesja()
    z.sesja["osoba"] = osoba["id"]
    return dalej(z, "/", f"Dzień dobry, {osoba['imie']}!")


@trasa("POST", "/wyloguj")
def wyloguj(z):
    z.nowa_sesja()
    return dalej(z, "/logowanie", "Wylogowano.")


@trasa("GET", "/")
def katalog(z):
    fraza = z.dane.get("q", "").strip()
    narzedzia = z.db.execute(NARZEDZIA + " WHERE n.nazwa LIKE ? ORDER BY n.nazwa", (f"%{fraza}%",))
    return pokaz(z, "Narzędzia w szopie", widoki.katalog(narzedzia, fraza))


@trasa("GET", r"/narzedzie/(\d+)")
def narzedzie(z, numer):
    n = jeden(z, NARZEDZIA + " WHERE n.id = ?", numer)
    return pokaz(z, n["nazwa"], widoki.narzedzie(z, n))


@trasa("POST", r"/narzedzie/(\d+)/wypozycz")
def wypozycz(z, numer):
    z.db.execute("BEGIN IMMEDIATE")
    n = jeden(z, NARZEDZIA + " WHERE n.id = ?", numer)
    sztuk, dni = liczba(z, "sztuk"), liczba(z, "dni")
    uwagi = z.dane.get("uwagi", "").strip()
    if not 1 <= sztuk <= MAKS_SZTUK:
        raise Odmowa(400, "Naraz można wziąć od 1 do 3 sztuk.")
    if sztuk > n["wolne"]:
        raise Odmowa(409, "Nie ma tylu wolnych sztuk.")
    if dni not in OKRESY or len(uwagi) > 120:
        raise Odmowa(400, "Wybierz okres z listy i zmieść uwagi w 120 znakach.")
    termin, kaucja = str(date.today() + timedelta(days=dni)), sztuk * n["kaucja"]  # noqa: DTZ011
    z.db.execute("INSERT INTO wypozyczenia (osoba_id, narzedzie_id, sztuk, termin, kaucja, uwagi)"
                 " VALUES (?, ?, ?, ?, ?, ?)", (z.osoba["id"], n["id"], sztuk, termin, kaucja, uwagi))
    poczta.wyslij(z.osoba["email"], f"Wypożyczenie: {n['nazwa']}",
                  f"Sztuk: {sztuk}. Termin zwrotu: {termin}. Kaucja: {kaucja} zł.")
    return dalej(z, "/moje", "Wypożyczenie zapisane.")


@trasa("GET", "/moje")
def moje(z):
    lista = z.db.execute(OTWARTE + " AND w.osoba_id = ? ORDER BY w.termin", (z.osoba["id"],))
    return pokaz(z, "Moje wypożyczenia", widoki.moje(z, lista))


@trasa("POST", r"/wypozyczenie/(\d+)/zwrot")
def zwrot(z, numer):
    w = wlasne(z, numer)
    z.db.execute("UPDATE wypozyczenia SET zwrocono = ? WHERE id = ?", (str(date.today()), w["id"]))  # noqa: DTZ011
    return dalej(z, "/moje", "Dziękujemy za zwrot.")


@trasa("POST", r"/wypozyczenie/(\d+)/przedluz")
def przedluz(z, numer):
    w = wlasne(z, numer)
    if w["przedluzone"]:
        raise Odmowa(409, "Przedłużyć można tylko raz.")
    z.db.execute("UPDATE wypozyczenia SET termin = date(termin, '+7 days'), przedluzone = 1 WHERE id = ?", (w["id"],))
    return dalej(z, "/moje", "Przedłużono o tydzień.")


@trasa("GET", "/usterki")
def usterki(z):
    zgloszone = z.db.execute("SELECT u.*, n.nazwa, o.imie FROM usterki u JOIN narzedzia n ON n.id = u.narzedzie_id"
                             " JOIN osoby o ON o.id = u.osoba_id ORDER BY u.id DESC")
    return pokaz(z, "Usterki", widoki.usterki(z, z.db.execute(NARZEDZIA), zgloszone))


@trasa("POST", "/usterki")
def zglos(z):
    n = jeden(z, "SELECT * FROM narzedzia WHERE id = ?", liczba(z, "narzedzie"))
    opis, pilna = z.dane.get("opis", "").strip(), z.dane.get("pilna") == "1"
    if not 5 <= len(opis) <= 300:
        raise Odmowa(400, "Opis musi mieć od 5 do 300 znaków.")
    z.db.execute("INSERT INTO usterki VALUES (NULL, ?, ?, ?, ?)", (z.osoba["id"], n["id"], opis, pilna))
    gospodarz = jeden(z, "SELECT * FROM osoby WHERE gospodarz = 1")
    poczta.wyslij(gospodarz["email"], f"{'PILNE! ' if pilna else ''}Usterka: {n['nazwa']}", opis, z.osoba["email"])
    return dalej(z, "/usterki", "Zgłoszenie trafiło do gospodarza.")


@trasa("GET", "/profil")
def profil(z):
    return pokaz(z, "Profil", widoki.profil(z))


@trasa("POST", "/profil")
def zapisz_profil(z):
    email, telefon = z.dane.get("email", "").strip(), z.dane.get("telefon", "").replace(" ", "")
    if len(email) > 80 or not re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", email):
        raise Odmowa(400, "Podaj poprawny e-mail.")
    if not re.fullmatch(r"[0-9]{9}", telefon):
        raise Odmowa(400, "Telefon musi mieć 9 cyfr.")
    z.db.execute("UPDATE osoby SET email = ?, telefon = ? WHERE id = ?", (email, telefon, z.osoba["id"]))
    return dalej(z, "/profil", "Dane zapisane.")


@trasa("GET", "/regulamin")
def regulamin(z):
    return pokaz(z, "Regulamin", "<p>Oddajemy czyste narzędzia. Termin można raz przedłużyć o tydzień.</p>")


@trasa("GET", "/zeszyt", "gospodarz")
def zeszyt(z):
    return pokaz(z, "Zeszyt gospodarza", widoki.zeszyt(z, z.db.execute(OTWARTE + " ORDER BY w.termin")))


@trasa("POST", r"/zeszyt/(\d+)/przypomnij", "gospodarz")
def przypomnij(z, numer):
    w = jeden(z, OTWARTE + " AND w.id = ?", numer)
    poczta.wyslij(w["email"], "Przypomnienie o zwrocie", f"{w['nazwa']}: prosimy o zwrot do {w['termin']}.")
    return dalej(z, "/zeszyt", "Przypomnienie wysłane.")


class Zadanie(BaseHTTPRequestHandler):
    def nowa_sesja(self):
        SESJE.pop(self.klucz, None)
        self.klucz = secrets.token_urlsafe(24)
        self.sesja = SESJE[self.klucz] = {"csrf": secrets.token_hex(16)}

    def wykonaj(self, sciezka):
        for metoda, wzor, dostep, funkcja in TRASY:
            if metoda != self.command or not (trafienie := wzor.fullmatch(sciezka)):
                continue
            if dostep != "gosc" and not self.osoba:
                return dalej(self, "/logowanie")
            if dostep == "gospodarz" and not self.osoba["gospodarz"]:
                raise Odmowa(403, "Tylko dla gospodarza.")
            if metoda == "POST" and self.dane.get("csrf") != self.sesja["csrf"]:
                raise Odmowa(403, "Formularz wygasł. Odśwież stronę.")
            with self.db:
                return funkcja(self, *trafienie.groups())
        raise Odmowa(404, "Nie ma takiej strony.")

    def obsluz(self):
        adres, ciastko = urlsplit(self.path), SimpleCookie(self.headers.get("Cookie", "")).get("szopa")
        self.klucz = ciastko.value if ciastko else None
        self.sesja = SESJE.get(self.klucz)
        if self.sesja is None:
            self.nowa_sesja()
        cialo = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), 65536)).decode(errors="replace")
        self.dane = dict(parse_qsl(cialo if self.command == "POST" else adres.query))
        with closing(baza.polacz()) as self.db:
            self.osoba = self.db.execute("SELECT * FROM osoby WHERE id = ?", (self.sesja.get("osoba"),)).fetchone()
            try:
                kod, naglowki, tresc = self.wykonaj(adres.path)
            except Odmowa as blad:
                kod, naglowki, tresc = pokaz(self, "Nie udało się", f"<p>{escape(blad.powod)}</p>", blad.kod)
            except Exception:
                logger.exception("Błąd przy %s", adres.path)
                kod, naglowki, tresc = pokaz(self, "Błąd serwera", "<p>Spróbuj później.</p>", 500)
        self.send_response(kod)
        for nazwa, wartosc in {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": "default-src 'self'; form-action 'self'; frame-ancestors 'none'",
            "Set-Cookie": f"szopa={self.klucz}; Path=/; HttpOnly; SameSite=Lax",
            **naglowki,
        }.items():
            self.send_header(nazwa, wartosc)
        self.end_headers()
        self.wfile.write(tresc.encode())

    do_GET = do_POST = obsluz


if __name__ == "__main__":
    ThreadingHTTPServer((os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"])), Zadanie).serve_forever()

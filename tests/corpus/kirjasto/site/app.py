"""Kyläkirjasto: naapurit lainaavat toisilleen työkaluja ja kirjoja."""
import hmac
import os
import re
import secrets
import traceback
from datetime import date, datetime, timedelta
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlsplit

import kanta
import posti

JUURI = Path(__file__).parent
LAJIT = {"tyokalu": "Työkalu", "kirja": "Kirja", "piha": "Piha ja puutarha"}
KUNNOT = {"ehja": "ehjä", "kulunut": "kulunut", "rikki": "rikki"}
LAINA_AJAT = (7, 14, 28)
UUSINTOJA_ENINTAAN = 2
UUSINTA_VRK = 14
STAATTISET = {"/static/sovellus.js": "text/javascript", "/static/tyyli.css": "text/css"}
REITIT = []


class Virhe(Exception):
    def __init__(self, tila, viesti):
        self.tila, self.viesti = tila, viesti


def reitti(metodi, polku, julkinen=False):
    def lisaa(kasittelija):
        REITIT.append((metodi, re.compile(polku), kasittelija, julkinen))
        return kasittelija
    return lisaa


def pohja(tiedosto, **arvot):
    """Arvot suojataan, paitsi ne, joiden nimi päättyy _html."""
    teksti = (JUURI / "pohjat" / f"{tiedosto}.html").read_text(encoding="utf-8")
    return Template(teksti).substitute({k: v if k.endswith("_html") else escape(str(v)) for k, v in arvot.items()})


def euroina(sentit):
    return f"{sentit // 100},{sentit % 100:02d} €"


def sentteina(teksti):
    osuma = re.fullmatch(r"(\d{1,3})(?:[.,](\d{1,2}))?", teksti or "0")
    if not osuma:
        raise Virhe(400, "Pantin pitää olla summa väliltä 0–999,99 €.")
    return int(osuma[1]) * 100 + int((osuma[2] or "").ljust(2, "0"))


def luku(teksti, pienin, suurin, viesti):
    if not re.fullmatch(r"[0-9]{1,6}", teksti) or not pienin <= int(teksti) <= suurin:
        raise Virhe(400, viesti)
    return int(teksti)


def paivana(iso):
    p = date.fromisoformat(iso)
    return f"{p.day}.{p.month}.{p.year}"


TAVARAT = """SELECT t.*, j.nimi AS omistaja, j.sposti AS omistajan_sposti,
  t.maara - COALESCE((SELECT SUM(kpl) FROM lainat WHERE tavara_id = t.id AND palautettu IS NULL), 0) AS vapaana
  FROM tavarat t JOIN jasenet j ON j.id = t.omistaja_id"""
LAINAT = """SELECT l.*, t.nimi, j.sposti AS omistajan_sposti FROM lainat l
  JOIN tavarat t ON t.id = l.tavara_id JOIN jasenet j ON j.id = t.omistaja_id"""


def hae_tavara(p, tavara_id):
    tavara = p.db.execute(TAVARAT + " WHERE t.id = ? AND NOT t.piilotettu", (tavara_id,)).fetchone()
    if not tavara:
        raise Virhe(404, "Tavaraa ei löytynyt.")
    return tavara


def oma_laina(p, laina_id):
    laina = p.db.execute(LAINAT + " WHERE l.id = ? AND l.jasen_id = ? AND l.palautettu IS NULL",
                         (laina_id, p.jasen["id"])).fetchone()
    if not laina:
        raise Virhe(404, "Lainaa ei löytynyt.")
    return laina


@reitti("GET", "/kirjaudu", julkinen=True)
def kirjautumissivu(p):
    return p.sivu("Kirjaudu", pohja("kirjaudu"))


@reitti("POST", "/kirjaudu", julkinen=True)
def kirjaudu(p):
    jasen = p.db.execute("SELECT * FROM jasenet WHERE tunnus = ?", (p.kentta("tunnus").lower(),)).fetchone()
    if not jasen or not hmac.compare_digest(jasen["tiiviste"], kanta.tiiviste(p.kentta("salasana"), jasen["suola"])):
        raise Virhe(401, "Väärä tunnus tai salasana.")
    avain = secrets.token_hex(24)
    p.db.execute("INSERT INTO istunnot VALUES (?, ?, ?, NULL)", (avain, jasen["id"], secrets.token_hex(16)))
    return 303, {"Location": "/", "Set-Cookie": f"istunto={avain}; Path=/; HttpOnly; SameSite=Lax"}, ""


@reitti("POST", "/ulos")
def ulos(p):
    p.db.execute("DELETE FROM istunnot WHERE avain = ?", (p.jasen["avain"],))
    return p.ohjaa("/kirjaudu")


@reitti("GET", "/")
def luettelo(p):
    haku, laji = p.kentta("haku"), p.kentta("laji")
    tavarat = p.db.execute(TAVARAT + " WHERE NOT t.piilotettu ORDER BY t.nimi").fetchall()
    tavarat = [t for t in tavarat if haku.casefold() in t["nimi"].casefold() and laji in ("", t["laji"])]
    rivit = "".join(pohja("tavararivi", id=t["id"], nimi=t["nimi"], laji=LAJIT[t["laji"]], omistaja=t["omistaja"],
                          vapaana=t["vapaana"], pantti=euroina(t["pantti_snt"])) for t in tavarat)
    lajit = "".join(f'<option value="{k}"{" selected" if k == laji else ""}>{v}</option>' for k, v in LAJIT.items())
    return p.sivu("Luettelo", pohja("luettelo", haku=haku, lajit_html=lajit, rivit_html=rivit, osumia=len(tavarat)))


@reitti("GET", r"/tavara/(\d+)")
def tavarasivu(p, tavara_id):
    t = hae_tavara(p, tavara_id)
    return p.sivu(t["nimi"], pohja("tavara", id=t["id"], kuvaus=t["kuvaus"], omistaja=t["omistaja"], vapaana=t["vapaana"],
                                   pantti=euroina(t["pantti_snt"]), csrf=p.jasen["csrf"]))


@reitti("POST", r"/tavara/(\d+)/lainaa")
def lainaa(p, tavara_id):
    tavara = hae_tavara(p, tavara_id)
    kpl = luku(p.kentta("kpl"), 1, tavara["vapaana"], "Näin montaa ei ole vapaana.")
    vrk = luku(p.kentta("vrk"), 1, 28, "Valitse laina-aika.")
    if vrk not in LAINA_AJAT:
        raise Virhe(400, "Valitse laina-aika.")
    erapaiva = (datetime.now().astimezone().date() + timedelta(days=vrk)).isoformat()
    p.db.execute("INSERT INTO lainat (tavara_id, jasen_id, kpl, erapaiva) VALUES (?, ?, ?, ?)",
                 (tavara["id"], p.jasen["id"], kpl, erapaiva))
    posti.laheta(tavara["omistajan_sposti"], f"Uusi laina: {tavara['nimi']}",
                 f"{p.jasen['nimi']} lainasi {kpl} kpl. Eräpäivä on {paivana(erapaiva)}.")
    return p.ohjaa("/lainat", "Laina on kirjattu.")


@reitti("POST", r"/tavara/(\d+)/kysy")
def kysy(p, tavara_id):
    tavara = hae_tavara(p, tavara_id)
    kysymys = p.kentta("kysymys")
    if not 5 <= len(kysymys) <= 500:
        raise Virhe(400, "Kysymyksessä pitää olla 5–500 merkkiä.")
    posti.laheta(tavara["omistajan_sposti"], f"Kysymys: {tavara['nimi']}",
                 f"{p.jasen['nimi']} kysyy:\n\n{kysymys}", vastaus=p.jasen["sposti"])
    return p.ohjaa(f"/tavara/{tavara['id']}", "Kysymys lähti omistajalle.")


@reitti("GET", "/lainat")
def omat_lainat(p):
    lainat = p.db.execute(LAINAT + " WHERE l.jasen_id = ? AND l.palautettu IS NULL ORDER BY l.erapaiva", (p.jasen["id"],))
    rivit = "".join(pohja("lainarivi", id=l["id"], nimi=l["nimi"], kpl=l["kpl"], erapaiva=paivana(l["erapaiva"]),
                          uusittu=l["uusittu"], csrf=p.jasen["csrf"]) for l in lainat)
    return p.sivu("Omat lainat", pohja("lainat", rivit_html=rivit, csrf=p.jasen["csrf"]))


@reitti("POST", r"/lainat/(\d+)/uusi")
def uusi_laina(p, laina_id):
    laina = oma_laina(p, laina_id)
    if laina["uusittu"] >= UUSINTOJA_ENINTAAN:
        raise Virhe(409, "Lainan voi uusia enintään kahdesti.")
    erapaiva = date.fromisoformat(laina["erapaiva"]) + timedelta(days=UUSINTA_VRK)
    p.db.execute("UPDATE lainat SET erapaiva = ?, uusittu = uusittu + 1 WHERE id = ?", (erapaiva.isoformat(), laina["id"]))
    return p.ohjaa("/lainat", "Laina on uusittu.")


@reitti("POST", "/lainat/palauta")
def palauta(p):
    laina = oma_laina(p, p.kentta("laina"))
    kunto = p.kentta("kunto")
    if kunto not in KUNNOT:
        raise Virhe(400, "Kerro, missä kunnossa tavara on.")
    p.db.execute("UPDATE lainat SET palautettu = ?, kunto = ? WHERE id = ?", (datetime.now().astimezone().date().isoformat(), kunto, laina["id"]))
    posti.laheta(laina["omistajan_sposti"], f"Palautettu: {laina['nimi']}",
                 f"{p.jasen['nimi']} palautti lainansa. Kunto: {KUNNOT[kunto]}.")
    return p.ohjaa("/lainat", "Kiitos palautuksesta!")


@reitti("GET", "/omat")
def omat_tavarat(p):
    tavarat = p.db.execute(TAVARAT + " WHERE t.omistaja_id = ? ORDER BY t.nimi", (p.jasen["id"],))
    rivit = "".join(pohja("omarivi", id=t["id"], nimi=t["nimi"], maara=t["maara"], pantti=euroina(t["pantti_snt"]),
                          toiminto="Näytä" if t["piilotettu"] else "Piilota", csrf=p.jasen["csrf"]) for t in tavarat)
    return p.sivu("Omat tavarat", pohja("omat", rivit_html=rivit, csrf=p.jasen["csrf"]))


@reitti("POST", "/omat")
def lisaa_tavara(p):
    nimi, laji = p.kentta("nimi"), p.kentta("laji")
    if not 2 <= len(nimi) <= 60 or not nimi.isprintable() or laji not in LAJIT:
        raise Virhe(400, "Anna nimi (2–60 merkkiä) ja laji.")
    maara = luku(p.kentta("maara"), 1, 20, "Määrän pitää olla 1–20.")
    pantti = sentteina(p.kentta("pantti"))
    p.db.execute("INSERT INTO tavarat (omistaja_id, nimi, laji, maara, pantti_snt, kuvaus) VALUES (?, ?, ?, ?, ?, ?)",
                 (p.jasen["id"], nimi, laji, maara, pantti, p.kentta("kuvaus")))
    return p.ohjaa("/omat", "Tavara on lisätty luetteloon.")


@reitti("POST", r"/omat/(\d+)/nakyvyys")
def vaihda_nakyvyys(p, tavara_id):
    tulos = p.db.execute("UPDATE tavarat SET piilotettu = NOT piilotettu WHERE id = ? AND omistaja_id = ?",
                         (tavara_id, p.jasen["id"]))
    if not tulos.rowcount:
        raise Virhe(404, "Tavaraa ei löytynyt.")
    return p.ohjaa("/omat", "Näkyvyys on vaihdettu.")


@reitti("GET", "/tiedot")
def tiedot(p):
    j = p.jasen
    return p.sivu("Omat tiedot", pohja("tiedot", sposti=j["sposti"], puhelin=j["puhelin"], osoite=j["osoite"],
                                       valittu="checked" if j["muistutukset"] else "", csrf=j["csrf"]))


@reitti("POST", "/tiedot")
def tallenna_tiedot(p):
    sposti, puhelin, osoite = p.kentta("sposti"), p.kentta("puhelin"), p.kentta("osoite")
    if not re.fullmatch(r"[^@\s,]+@[^@\s,]+\.[^@\s,]+", sposti):
        raise Virhe(400, "Tarkista sähköpostiosoite.")
    if not re.fullmatch(r"\+?[0-9 -]{6,20}", puhelin):
        raise Virhe(400, "Tarkista puhelinnumero.")
    muistutukset = int("muistutukset" in p.kentat)
    p.db.execute("UPDATE jasenet SET sposti = ?, puhelin = ?, osoite = ?, muistutukset = ? WHERE id = ?",
                 (sposti, puhelin, osoite, muistutukset, p.jasen["id"]))
    return p.ohjaa("/tiedot", "Tiedot on tallennettu.")


class Pyynto(BaseHTTPRequestHandler):
    def kentta(self, nimi):
        return self.kentat.get(nimi, "").strip()

    def ohjaa(self, osoite, ilmoitus=None):
        if ilmoitus:
            self.db.execute("UPDATE istunnot SET ilmoitus = ? WHERE avain = ?", (ilmoitus, self.jasen["avain"]))
        return 303, {"Location": osoite}, ""

    def sivu(self, otsikko, sisalto, tila=200):
        valikko = ilmoitus = ""
        if self.jasen:
            valikko = pohja("valikko", nimi=self.jasen["nimi"], csrf=self.jasen["csrf"])
            if self.jasen["ilmoitus"]:
                ilmoitus = f'<p class="ilmoitus" role="status">{escape(self.jasen["ilmoitus"])}</p>'
                self.db.execute("UPDATE istunnot SET ilmoitus = NULL WHERE avain = ?", (self.jasen["avain"],))
        return tila, {}, pohja("runko", otsikko=otsikko, valikko_html=valikko, ilmoitus_html=ilmoitus, sisalto_html=sisalto)

    def reitita(self):
        osoite = urlsplit(self.path)
        if osoite.path in STAATTISET:
            return 200, {"Content-Type": STAATTISET[osoite.path] + "; charset=utf-8"}, (JUURI / osoite.path[1:]).read_text("utf-8")
        data = osoite.query
        if self.command == "POST":
            data = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode(errors="replace")
            self.db.execute("BEGIN IMMEDIATE")
        self.kentat = dict(parse_qsl(data, keep_blank_values=True))
        evaste = SimpleCookie(self.headers.get("Cookie", "")).get("istunto")
        if evaste:
            self.jasen = self.db.execute("SELECT * FROM istunnot i JOIN jasenet j ON j.id = i.jasen_id WHERE avain = ?",
                                         (evaste.value,)).fetchone()
        for metodi, polku, kasittelija, julkinen in REITIT:
            osuma = polku.fullmatch(osoite.path)
            if not osuma or metodi != self.command:
                continue
            if not julkinen:
                if not self.jasen:
                    return self.ohjaa("/kirjaudu")
                if metodi == "POST" and not hmac.compare_digest(self.kentta("csrf").encode(), self.jasen["csrf"].encode()):
                    raise Virhe(403, "Lomake on vanhentunut. Lataa sivu uudelleen.")
            return kasittelija(self, *osuma.groups())
        raise Virhe(404, "Sivua ei löytynyt.")

    def kasittele(self):
        self.db, self.jasen = kanta.yhteys(), None
        try:
            tila, otsakkeet, runko = self.reitita()
        except Exception as virhe:  # noqa: BLE001
            self.db.rollback()
            if not isinstance(virhe, Virhe):
                traceback.print_exc()
                virhe = Virhe(500, "Palvelimella tapahtui virhe.")
            tila, otsakkeet, runko = self.sivu("Ei onnistunut", f'<p role="alert">{escape(virhe.viesti)}</p>', virhe.tila)
        self.db.commit()
        self.db.close()
        runko = runko.encode()
        self.send_response(tila)
        oletukset = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(runko), "Cache-Control": "no-store",
                     "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "X-Content-Type-Options": "nosniff"}
        for nimi, arvo in {**oletukset, **otsakkeet}.items():
            self.send_header(nimi, arvo)
        self.end_headers()
        self.wfile.write(runko)

    do_GET = do_POST = kasittele


if __name__ == "__main__":
    ThreadingHTTPServer((os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"])), Pyynto).serve_forever()

"""Vereinskasse des TSV Eichenau."""
import hmac
import os
import secrets
from functools import wraps
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer

import bottle
from bottle import abort, redirect, request, response

from datenbank import pruefwert, verbinden
from helfer import belegdatum, euro, iban_gueltig, in_cent, senden

HIER = Path(__file__).parent
ABTEILUNGEN = ["Gesamtverein", "Fußball", "Tennis", "Jugend"]
ZAHLWEISEN = ["jährlich", "halbjährlich", "vierteljährlich"]
HOECHSTBETRAG = 50000
CENT_JE_KM = 30
MAHNGEBUEHR = 250
MELDUNGEN = {
    "eingereicht": "Die Auslage wurde eingereicht.",
    "geaendert": "Die Änderung wurde gespeichert.",
    "geloescht": "Die Auslage wurde zurückgezogen.",
    "genehmigt": "Die Auslage wurde genehmigt.",
    "abgelehnt": "Die Auslage wurde abgelehnt.",
    "gemahnt": "Die Erinnerung wurde verschickt.",
    "gebucht": "Der Zahlungseingang wurde gebucht.",
    "profil": "Deine Angaben wurden gespeichert.",
}
bottle.TEMPLATE_PATH[:] = [str(HIER / "views")]
app = bottle.Bottle()


def feld(name):
    return request.forms.getunicode(name, "").strip()


def zeile(sql, *werte):
    return request.db.execute(sql, werte).fetchone()


def zeilen(sql, *werte):
    return request.db.execute(sql, werte).fetchall()


def schreiben(sql, *werte):
    with request.db:
        request.db.execute(sql, werte)


def seite(name, **werte):
    return bottle.template(name, ich=request.ich, csrf=request.csrf, euro=euro, abteilungen=ABTEILUNGEN,
                           meldung=MELDUNGEN.get(request.query.ok, ""), **werte)


@app.hook("before_request")
def vorbereiten():
    request.db = verbinden()
    request.ich = zeile("SELECT m.* FROM sitzung s JOIN mitglied m ON m.id = s.mitglied_id WHERE schluessel = ?",
                        request.get_cookie("sitzung", ""))
    request.csrf = request.get_cookie("csrf") or secrets.token_hex(16)
    if not request.get_cookie("csrf") and not request.path.startswith("/static/"):
        response.set_cookie("csrf", request.csrf, path="/", httponly=True, samesite="lax")
    if request.method == "POST" and not hmac.compare_digest(feld("csrf").encode(), request.csrf.encode()):
        abort(403, "Das Formular ist abgelaufen.")


@app.hook("after_request")
def abschliessen():
    response.set_header("X-Frame-Options", "DENY")
    response.set_header("Content-Security-Policy", "default-src 'self'; img-src 'self' data:")
    request.db.close()


def zugang(rolle=None):
    def dekorator(ansicht):
        @wraps(ansicht)
        def geschuetzt(**argumente):
            if not request.ich:
                redirect("/anmelden")
            if rolle and request.ich["rolle"] != rolle:
                abort(403, "Dafür fehlt dir die Berechtigung.")
            return ansicht(**argumente)
        return geschuetzt
    return dekorator


@app.get("/static/<name>")
def statisch(name):
    return bottle.static_file(name, HIER / "static")


@app.route("/anmelden", ["GET", "POST"])
def anmelden():
    if request.method == "GET":
        return seite("anmelden", fehler="")
    mitglied = zeile("SELECT * FROM mitglied WHERE email = ?", feld("email").lower())
    if not mitglied or not hmac.compare_digest(mitglied["passwort"], pruefwert(feld("passwort"), mitglied["email"])):
        return seite("anmelden", fehler="E-Mail oder Passwort stimmt nicht.")
    schluessel = secrets.token_hex(24)
    schreiben("INSERT INTO sitzung VALUES (?, ?)", schluessel, mitglied["id"])
    response.set_cookie("sitzung", schluessel, path="/", httponly=True, samesite="lax")
    redirect("/")


@app.post("/abmelden")
def abmelden():
    schreiben("DELETE FROM sitzung WHERE schluessel = ?", request.get_cookie("sitzung", ""))
    redirect("/anmelden")


@app.get("/")
@zugang()
def uebersicht():
    ich = request.ich["id"]
    return seite("uebersicht", auslagen=zeilen("SELECT * FROM auslage WHERE mitglied_id = ? ORDER BY datum DESC", ich),
                 beitraege=zeilen("SELECT * FROM beitrag WHERE mitglied_id = ?", ich))


def auslage_pruefen(zweck, cent):
    if not zweck or len(zweck) > 100 or not zweck.isprintable():
        return "Bitte nenne den Zweck in höchstens 100 Zeichen."
    if feld("abteilung") not in ABTEILUNGEN:
        return "Bitte wähle eine Abteilung."
    if not belegdatum(feld("datum")):
        return "Das Datum fehlt oder liegt in der Zukunft."
    if not cent or cent > HOECHSTBETRAG:
        return "Der Betrag muss zwischen 0,01 € und 500,00 € liegen."
    return ""


def einreichen(zweck, cent):
    schreiben("INSERT INTO auslage (mitglied_id, zweck, abteilung, datum, cent) VALUES (?, ?, ?, ?, ?)",
              request.ich["id"], zweck, feld("abteilung"), belegdatum(feld("datum")), cent)
    for wart in zeilen("SELECT email FROM mitglied WHERE rolle = 'kassenwart'"):
        senden(wart["email"], "Neue Auslage", f"{request.ich['name']} bittet um {euro(cent)} für: {zweck}")
    redirect("/?ok=eingereicht")


def eingaben():
    return {name: feld(name) for name in ("zweck", "abteilung", "datum", "betrag")}


@app.route("/auslagen/neu", ["GET", "POST"])
@zugang()
def auslage_neu():
    fehler = ""
    if request.method == "POST":
        cent = in_cent(feld("betrag"))
        fehler = auslage_pruefen(feld("zweck"), cent)
        if not fehler:
            einreichen(feld("zweck"), cent)
    return seite("auslage", titel="Neue Auslage", werte=eingaben(), fehler=fehler)


@app.route("/fahrten/neu", ["GET", "POST"])
@zugang()
def fahrt_neu():
    fehler = ""
    if request.method == "POST":
        km = int(feld("km")) if feld("km").isdecimal() else 0
        if feld("rueckfahrt"):
            km *= 2
        zweck = f"Fahrt nach {feld('ziel')} ({km} km)"
        fehler = auslage_pruefen(zweck, km * CENT_JE_KM) if feld("ziel") else "Bitte nenne das Ziel."
        if not fehler:
            einreichen(zweck, km * CENT_JE_KM)
    return seite("fahrt", satz=CENT_JE_KM, fehler=fehler)


def eigene_offene(nr):
    auslage = zeile("SELECT * FROM auslage WHERE id = ? AND mitglied_id = ? AND status = 'offen'", nr, request.ich["id"])
    return auslage or abort(404, "Diese Auslage kannst du nicht ändern.")


@app.route("/auslagen/<nr:int>/bearbeiten", ["GET", "POST"])
@zugang()
def auslage_bearbeiten(nr):
    auslage = eigene_offene(nr)
    if request.method == "GET":
        werte = dict(auslage, betrag=euro(auslage["cent"]).removesuffix(" €"))
        return seite("auslage", titel="Auslage ändern", werte=werte, fehler="")
    cent = in_cent(feld("betrag"))
    if fehler := auslage_pruefen(feld("zweck"), cent):
        return seite("auslage", titel="Auslage ändern", werte=eingaben(), fehler=fehler)
    schreiben("UPDATE auslage SET zweck = ?, abteilung = ?, datum = ?, cent = ? WHERE id = ?",
              feld("zweck"), feld("abteilung"), belegdatum(feld("datum")), cent, nr)
    redirect("/?ok=geaendert")


@app.post("/auslagen/<nr:int>/zurueckziehen")
@zugang()
def auslage_zurueckziehen(nr):
    schreiben("DELETE FROM auslage WHERE id = ?", eigene_offene(nr)["id"])
    redirect("/?ok=geloescht")


@app.route("/profil", ["GET", "POST"])
@zugang()
def profil():
    fehler = ""
    if request.method == "POST":
        iban = feld("iban").replace(" ", "").upper()
        if not iban_gueltig(iban):
            fehler = "Die IBAN ist ungültig."
        elif feld("zahlweise") not in ZAHLWEISEN:
            fehler = "Bitte wähle eine Zahlweise."
        else:
            schreiben("UPDATE mitglied SET iban = ?, zahlweise = ?, rundbrief = ? WHERE id = ?",
                      iban, feld("zahlweise"), int(feld("rundbrief") == "ja"), request.ich["id"])
            if iban != request.ich["iban"]:
                senden(request.ich["email"], "Bankverbindung geändert", f"Erstattungen gehen jetzt an das Konto …{iban[-4:]}.")
            redirect("/profil?ok=profil")
    return seite("profil", zahlweisen=ZAHLWEISEN, fehler=fehler)


OFFENE = "SELECT a.*, m.name, m.email FROM auslage a JOIN mitglied m ON m.id = a.mitglied_id WHERE a.status = 'offen'"


@app.get("/freigaben")
@zugang("kassenwart")
def freigaben():
    return seite("freigaben", auslagen=zeilen(OFFENE + " ORDER BY a.datum"))


def zu_pruefen(nr):
    auslage = zeile(OFFENE + " AND a.id = ?", nr) or abort(404, "Diese Auslage ist nicht mehr offen.")
    if auslage["mitglied_id"] == request.ich["id"]:
        abort(403, "Über eigene Auslagen entscheidet der Vorstand.")
    return auslage


@app.post("/freigaben/<nr:int>/genehmigen")
@zugang("kassenwart")
def genehmigen(nr):
    auslage = zu_pruefen(nr)
    schreiben("UPDATE auslage SET status = 'genehmigt', vermerk = ?, geprueft_von = ? WHERE id = ?", feld("vermerk"), request.ich["id"], nr)
    schreiben("INSERT INTO buchung (text, cent) VALUES (?, ?)", f"Erstattung {auslage['zweck']}", -auslage["cent"])
    senden(auslage["email"], "Auslage genehmigt", f"Wir überweisen dir {euro(auslage['cent'])} für: {auslage['zweck']}")
    redirect("/freigaben?ok=genehmigt")


@app.post("/freigaben/<nr:int>/ablehnen")
@zugang("kassenwart")
def ablehnen(nr):
    auslage = zu_pruefen(nr)
    grund = feld("vermerk") or abort(422, "Eine Ablehnung braucht einen Grund.")
    schreiben("UPDATE auslage SET status = 'abgelehnt', vermerk = ?, geprueft_von = ? WHERE id = ?", grund, request.ich["id"], nr)
    senden(auslage["email"], "Auslage abgelehnt", f"Nicht erstattet wird: {auslage['zweck']}\nGrund: {grund}")
    redirect("/freigaben?ok=abgelehnt")


UNBEZAHLT = "SELECT b.*, m.name, m.email FROM beitrag b JOIN mitglied m ON m.id = b.mitglied_id WHERE NOT b.bezahlt"


@app.get("/beitraege")
@zugang("kassenwart")
def beitraege():
    return seite("beitraege", beitraege=zeilen(UNBEZAHLT + " ORDER BY m.name, b.id"))


@app.post("/beitraege/<nr:int>/erinnern")
@zugang("kassenwart")
def erinnern(nr):
    beitrag = zeile(UNBEZAHLT + " AND b.id = ?", nr) or abort(404, "Dieser Beitrag ist nicht offen.")
    stufe = beitrag["mahnstufe"] + 1
    # Die erste Erinnerung kostet nichts.
    summe = beitrag["cent"] + (MAHNGEBUEHR if stufe > 1 else 0)
    schreiben("UPDATE beitrag SET mahnstufe = ?, cent = ? WHERE id = ?", stufe, summe, nr)
    senden(beitrag["email"], f"{stufe}. Zahlungserinnerung", f"Hallo {beitrag['name']},\nfür {beitrag['titel']} sind noch {euro(summe)} offen.")
    redirect("/beitraege?ok=gemahnt")


@app.post("/beitraege/<nr:int>/buchen")
@zugang("kassenwart")
def buchen(nr):
    posten = zeile(UNBEZAHLT + " AND b.id = ?", nr) or abort(404, "Dieser Beitrag ist schon gebucht.")
    schreiben("UPDATE beitrag SET bezahlt = 1 WHERE id = ?", nr)
    schreiben("INSERT INTO buchung (text, cent) VALUES (?, ?)", f"{posten['titel']}, {posten['name']}", posten["cent"])
    redirect("/beitraege?ok=gebucht")


@app.get("/kassenbuch")
@zugang("kassenwart")
def kassenbuch():
    return seite("kassenbuch", buchungen=zeilen("SELECT * FROM buchung ORDER BY id"))


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


if __name__ == "__main__":
    app.run(host=os.environ.get("HOST", "127.0.0.1"), port=int(os.environ.get("PORT", "8080")), server_class=Server, quiet=True)

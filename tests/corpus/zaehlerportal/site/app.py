"""Kundenportal der Stadtwerke Erlenau."""

import os
import re
import secrets
import sqlite3
from datetime import date
from pathlib import Path

from flask import Flask, abort, flash, g, redirect, render_template, request, session, url_for
from werkzeug.security import check_password_hash

from versand import THEMEN, sende

ORDNER = Path(__file__).parent
app = Flask(__name__)
app.secret_key = (ORDNER / "sitzung.key").read_text()
app.config["SESSION_COOKIE_SAMESITE"] = "Lax"


@app.before_request
def vorbereiten():
    g.db = sqlite3.connect(ORDNER / "portal.db")
    g.db.row_factory = sqlite3.Row
    g.kunde = g.db.execute("SELECT * FROM kunden WHERE id = ?", (session.get("kunde"),)).fetchone()
    session.setdefault("csrf", secrets.token_hex(16))
    if request.method == "POST" and request.form.get("csrf") != session["csrf"]:
        abort(400, "Das Formular ist abgelaufen. Bitte laden Sie die Seite neu.")
    if g.kunde is None and request.endpoint not in (None, "anmelden", "static", "preise", "datenschutz"):
        return redirect(url_for("anmelden"))


@app.teardown_request
def aufraeumen(_fehler):
    if "db" in g:
        g.db.close()


@app.after_request
def kopfzeilen(antwort):
    antwort.headers["Content-Security-Policy"] = "default-src 'self'"
    antwort.headers["X-Frame-Options"] = "DENY"
    return antwort


@app.template_filter()
def euro(cent):
    return f"{cent // 100},{cent % 100:02d}"


@app.template_filter()
def tag(iso):
    return date.fromisoformat(iso).strftime("%d.%m.%Y")


def in_cent(text):
    treffer = re.fullmatch(r"(\d{1,4})(?:[.,](\d{1,2}))?", text.strip())
    if not treffer:
        return None
    return int(treffer[1]) * 100 + int((treffer[2] or "").ljust(2, "0"))


def eigener_zaehler(zaehler_id):
    zeile = g.db.execute("SELECT * FROM zaehler WHERE id = ? AND kunde_id = ?", (zaehler_id, g.kunde["id"])).fetchone()
    return zeile or abort(404)


@app.route("/anmelden", methods=["GET", "POST"])
def anmelden():
    if request.method == "POST":
        email = request.form.get("email", "").strip().lower()
        kunde = g.db.execute("SELECT * FROM kunden WHERE email = ?", (email,)).fetchone()
        if kunde and check_password_hash(kunde["passwort"], request.form.get("passwort", "")):
            session.clear()
            session["kunde"] = kunde["id"]
            return redirect(url_for("uebersicht"))
        flash("E-Mail-Adresse oder Passwort stimmt nicht.")
    return render_template("anmelden.html")


@app.post("/abmelden")
def abmelden():
    session.clear()
    return redirect(url_for("anmelden"))


@app.get("/")
def uebersicht():
    alle = g.db.execute("SELECT * FROM zaehler WHERE kunde_id = ? ORDER BY id", (g.kunde["id"],)).fetchall()
    return render_template("uebersicht.html", alle=alle)


@app.route("/zaehler/<int:zaehler_id>", methods=["GET", "POST"])
def zaehlerseite(zaehler_id):
    zaehler = eigener_zaehler(zaehler_id)
    staende = g.db.execute("SELECT * FROM staende WHERE zaehler_id = ? ORDER BY id DESC", (zaehler_id,)).fetchall()
    if request.method == "POST":
        wert = request.form.get("wert", "").strip()
        try:
            datum = date.fromisoformat(request.form.get("datum", "")).isoformat()
        except ValueError:
            datum = ""
        if not re.fullmatch(r"\d{1,6}", wert):
            flash("Bitte geben Sie den Zählerstand mit höchstens sechs Ziffern an.")
        elif int(wert) < staende[0]["wert"]:
            flash("Der Zählerstand darf nicht unter dem letzten Stand liegen.")
        elif not staende[0]["datum"] <= datum <= date.today().isoformat():  # noqa: DTZ011
            flash("Das Ablesedatum muss zwischen der letzten Ablesung und heute liegen.")
        else:
            g.db.execute("INSERT INTO staende VALUES (NULL, ?, ?, ?, 0)", (zaehler_id, datum, int(wert)))
            g.db.commit()
            sende(g.kunde["email"], "Ihr Zählerstand", "stand", zaehler=zaehler, wert=int(wert), datum=datum)
            flash("Vielen Dank, Ihr Zählerstand ist eingegangen.")
            return redirect(url_for("zaehlerseite", zaehler_id=zaehler_id))
    return render_template("zaehler.html", zaehler=zaehler, staende=staende)


@app.post("/staende/<int:stand_id>/zuruecknehmen")
def zuruecknehmen(stand_id):
    stand = g.db.execute("SELECT * FROM staende WHERE id = ?", (stand_id,)).fetchone() or abort(404)
    eigener_zaehler(stand["zaehler_id"])
    if stand["abgerechnet"]:
        abort(409, "Dieser Stand ist schon abgerechnet.")
    g.db.execute("DELETE FROM staende WHERE id = ?", (stand_id,))
    g.db.commit()
    flash("Die Meldung wurde zurückgenommen.")
    return redirect(url_for("zaehlerseite", zaehler_id=stand["zaehler_id"]))


@app.route("/zaehler/<int:zaehler_id>/abschlag", methods=["GET", "POST"])
def abschlag(zaehler_id):
    zaehler = eigener_zaehler(zaehler_id)
    if request.method == "POST":
        cent = in_cent(request.form.get("betrag", ""))
        zahltag = request.form.get("zahltag", type=int)
        if cent is None or not 1000 <= cent <= 50000:
            flash("Der Abschlag muss zwischen 10 und 500 Euro liegen.")
        elif zahltag not in (1, 15):
            flash("Bitte wählen Sie einen Zahltag.")
        else:
            g.db.execute("UPDATE zaehler SET abschlag_cent = ?, zahltag = ? WHERE id = ?", (cent, zahltag, zaehler_id))
            g.db.commit()
            sende(g.kunde["email"], "Ihr neuer Abschlag", "abschlag", zaehler=zaehler, cent=cent, zahltag=zahltag)
            flash("Ihr Abschlag wurde geändert.")
            return redirect(url_for("uebersicht"))
    return render_template("abschlag.html", zaehler=zaehler)


@app.route("/meine-daten", methods=["GET", "POST"])
def daten():
    if request.method == "POST":
        telefon = request.form.get("telefon", "").strip()
        mobil = request.form.get("mobil", "").strip()
        rechnung = request.form.get("rechnung")
        if not all(re.fullmatch(r"[0-9 +/-]{0,20}", nummer) for nummer in (telefon, mobil)):
            flash("Bitte prüfen Sie Ihre Rufnummern.")
        elif rechnung not in ("post", "email"):
            flash("Bitte wählen Sie, wie Sie Ihre Rechnung erhalten möchten.")
        else:
            g.db.execute(
                "UPDATE kunden SET telefon = ?, mobil = ?, rechnung = ?, werbung = ? WHERE id = ?",
                (telefon, mobil, rechnung, "werbung" in request.form, g.kunde["id"]),
            )
            g.db.commit()
            flash("Ihre Daten wurden gespeichert.")
            return redirect(url_for("daten"))
    return render_template("daten.html")


@app.route("/kontakt", methods=["GET", "POST"])
def kontakt():
    if request.method == "POST":
        thema = request.form.get("thema")
        text = request.form.get("text", "").strip()
        if thema not in THEMEN:
            flash("Bitte wählen Sie ein Thema.")
        elif not 10 <= len(text) <= 1000:
            flash("Ihre Nachricht muss 10 bis 1000 Zeichen lang sein.")
        else:
            sende(THEMEN[thema], f"Anfrage: {thema}", "anfrage", antwort_an=g.kunde["email"], text=text)
            flash("Ihre Nachricht ist unterwegs.")
            return redirect(url_for("uebersicht"))
    return render_template("kontakt.html", themen=THEMEN)


@app.get("/preise")
def preise():
    return render_template("preise.html")


@app.get("/datenschutz")
def datenschutz():
    return render_template("datenschutz.html")


if __name__ == "__main__":
    app.run(host=os.environ.get("HOST", "127.0.0.1"), port=int(os.environ.get("PORT", "5000")))

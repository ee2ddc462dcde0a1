"""Descant: rehearsals and dues for a choir."""

import os
import re
import secrets
import sqlite3
from datetime import date
from decimal import Decimal
from pathlib import Path

from flask import Flask, abort, g, jsonify, redirect, render_template, request, session
from werkzeug.exceptions import HTTPException
from werkzeug.security import check_password_hash

HERE = Path(__file__).parent
VOICES = ("soprano", "alto", "tenor", "bass")
METHODS = ("cash", "transfer", "cheque")
ANSWERS = ("yes", "no", "late")
MAX_PAYMENT = 20000  # pence

app = Flask(__name__)
app.config.update(SECRET_KEY=(HERE / "session.key").read_text(), SESSION_COOKIE_SAMESITE="Lax")


def rows(sql, *values):
    return [dict(row) for row in g.db.execute(sql, values)]


def write(sql, *values):
    with g.db:
        return g.db.execute(sql, values)


def body():
    data = request.get_json()
    if not isinstance(data, dict):
        abort(400, "Send a JSON object.")
    return data


def text(key, longest):
    value = body().get(key)
    if not isinstance(value, str) or not 1 <= len(value.strip()) <= longest:
        abort(400, f"The {key} must be 1 to {longest} characters.")
    return value.strip()


def choice(key, options):
    value = body().get(key)
    if value not in options:
        abort(400, f"Choose a valid {key}.")
    return value


def require_officer():
    if not g.me["officer"]:
        abort(403, "Only the committee can do that.")


@app.before_request
def prepare():
    if request.endpoint == "static":
        return None
    g.db = sqlite3.connect(HERE / "choir.db")
    g.db.row_factory = sqlite3.Row
    g.me = g.db.execute("SELECT * FROM members WHERE id = ?", (session.get("member"),)).fetchone()
    session.setdefault("csrf", secrets.token_hex(16))
    if not g.me and request.endpoint != "login":
        return (jsonify(error="Sign in first."), 401) if request.path.startswith("/api/") else redirect("/login")
    if request.method not in ("GET", "HEAD"):
        sent = request.headers.get("X-CSRF-Token") or request.form.get("csrf")
        if sent != session["csrf"]:
            abort(403, "This page has expired. Reload it.")
    return None


@app.after_request
def add_headers(response):
    response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
    response.headers["Cache-Control"] = "no-store"
    return response


@app.teardown_request
def close_db(_error):
    if "db" in g:
        g.db.close()


@app.errorhandler(HTTPException)
def explain(error):
    return (jsonify(error=error.description), error.code) if request.path.startswith("/api/") else error


@app.route("/login", methods=["GET", "POST"])
def login():
    if request.method == "GET":
        return render_template("login.html")
    found = rows("SELECT * FROM members WHERE email = ?", request.form.get("email", "").strip().lower())
    if not found or not check_password_hash(found[0]["password"], request.form.get("password", "")):
        return render_template("login.html", error="Wrong email or password."), 401
    session.clear()
    session["member"] = found[0]["id"]
    return redirect("/")


@app.post("/logout")
def logout():
    session.clear()
    return redirect("/login")


@app.get("/")
def home():
    return render_template("rehearsals.html")


@app.get("/dues")
def dues_page():
    return render_template("dues.html", methods=METHODS)


@app.get("/members")
def members_page():
    return render_template("members.html", voices=VOICES)


@app.get("/api/rehearsals")
def list_rehearsals():
    return jsonify(rows(
        "SELECT r.*, (SELECT answer FROM replies WHERE rehearsal_id = r.id AND member_id = ?) AS answer,"
        " (SELECT COUNT(*) FROM replies WHERE rehearsal_id = r.id AND answer != 'no') AS coming"
        " FROM rehearsals r ORDER BY day", g.me["id"]))


@app.post("/api/rehearsals")
def add_rehearsal():
    require_officer()
    title, venue, minutes = text("title", 60), text("venue", 40), body().get("minutes")
    try:
        day = date.fromisoformat(text("day", 10))
    except ValueError:
        abort(400, "That is not a date.")
    if not isinstance(minutes, int) or not 30 <= minutes <= 240:
        abort(400, "A rehearsal lasts 30 to 240 minutes.")
    new = write("INSERT INTO rehearsals (title, day, minutes, venue) VALUES (?, ?, ?, ?)",
                title, day.isoformat(), minutes, venue)
    return jsonify(id=new.lastrowid), 201


@app.put("/api/rehearsals/<int:rehearsal_id>/reply")
def reply(rehearsal_id):
    if not rows("SELECT id FROM rehearsals WHERE id = ?", rehearsal_id):
        abort(404, "No such rehearsal.")
    answer = choice("answer", ANSWERS)
    write("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", g.me["id"], rehearsal_id, answer)
    return jsonify(answer=answer)


@app.get("/api/dues")
def dues():
    payments = rows("SELECT p.*, m.name FROM payments p JOIN members m ON m.id = p.member_id"
                    " WHERE p.member_id = ? OR ? ORDER BY p.id", g.me["id"], g.me["officer"])
    paid = sum(p["pence"] for p in payments if p["confirmed"] and p["member_id"] == g.me["id"])
    return jsonify(owing=g.me["dues"] - paid, payments=payments, me=g.me["id"], officer=bool(g.me["officer"]))


@app.post("/api/payments")
def add_payment():
    amount = text("amount", 8)
    if not re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", amount):
        abort(400, "Give the amount in pounds, such as 12.50.")
    pence = int(Decimal(amount) * 100)
    if not 100 <= pence <= MAX_PAYMENT:
        abort(400, "A payment must be between £1 and £200.")
    new = write("INSERT INTO payments (member_id, pence, method, reference) VALUES (?, ?, ?, ?)",
                g.me["id"], pence, choice("method", METHODS), text("reference", 30))
    return jsonify(id=new.lastrowid), 201


@app.delete("/api/payments/<int:payment_id>")
def withdraw_payment(payment_id):
    gone = write("DELETE FROM payments WHERE id = ? AND member_id = ? AND confirmed = 0", payment_id, g.me["id"])
    if not gone.rowcount:
        abort(404, "You have no such pending payment.")
    return jsonify(ok=True)


@app.post("/api/payments/<int:payment_id>/confirm")
def confirm_payment(payment_id):
    require_officer()
    if not write("UPDATE payments SET confirmed = 1 WHERE id = ?", payment_id).rowcount:
        abort(404, "No such payment.")
    return jsonify(ok=True)


@app.get("/api/members")
def list_members():
    return jsonify(rows("SELECT name, voice, CASE WHEN share_phone THEN phone END AS phone FROM members ORDER BY name"))


@app.put("/api/me")
def update_me():
    write("UPDATE members SET voice = ?, phone = ?, share_phone = ? WHERE id = ?",
          choice("voice", VOICES), text("phone", 20), body().get("share_phone") is True, g.me["id"])
    return jsonify(ok=True)


if __name__ == "__main__":
    app.run(os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"]))

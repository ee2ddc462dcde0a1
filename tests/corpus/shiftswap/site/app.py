import hmac
import logging
import os
import re
import secrets
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import mail
import pages
from db import Database, hash_password

log = logging.getLogger(__name__)

MAX_REASON = 200
MAX_WEEKLY_HOURS = 40
SESSIONS = {}
ROUTES = []
SWAPS = """
    SELECT w.*, s.day, s.station, s.starts, s.hours,
           o.name AS owner, o.email AS owner_email, t.name AS taker, t.email AS taker_email
    FROM swaps w JOIN shifts s ON s.id = w.shift_id JOIN staff o ON o.id = w.offered_by
    LEFT JOIN staff t ON t.id = w.taken_by
"""


class Refused(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def route(method, pattern, access="staff"):
    def register(view):
        ROUTES.append((method, re.compile(pattern.replace("<id>", r"(\d{1,9})")), access, view))
        return view

    return register


def redirect(req, path, notice=""):
    req.session["notice"] = notice
    return 303, path


def load_swap(req, swap_id, status):
    swap = req.db.one(SWAPS + "WHERE w.id = :id FOR UPDATE OF w", id=swap_id)
    if not swap:
        raise Refused(404, "No such swap")
    if swap["status"] != status:
        raise Refused(409, "That swap has moved on")
    return swap


def own_shift(req, shift_id):
    shift = req.db.one("SELECT * FROM shifts WHERE id = :id FOR UPDATE", id=shift_id)
    if not shift or shift["staff_id"] != req.user["id"]:
        raise Refused(404, "No such shift on your rota")
    return shift


def check_free(req, staff_id, swap):
    week = req.db.run(
        "SELECT day, hours FROM shifts WHERE staff_id = :who"
        " AND date_trunc('week', day) = date_trunc('week', CAST(:day AS date))",
        who=staff_id, day=swap["day"],
    )
    if any(shift["day"] == swap["day"] for shift in week):
        raise Refused(409, "That would be two shifts in one day")
    if sum(shift["hours"] for shift in week) + swap["hours"] > MAX_WEEKLY_HOURS:
        raise Refused(409, f"That would be more than {MAX_WEEKLY_HOURS} hours in a week")


@route("GET", "/login", access="anyone")
def login_page(req):
    return 200, pages.login(req)


@route("POST", "/login", access="anyone")
def login(req):
    user = req.db.one("SELECT * FROM staff WHERE email = :email", email=req.form.get("email", "").strip().lower())
    if not user or not hmac.compare_digest(user["password"], hash_password(req.form.get("password", ""), user["salt"])):
        return redirect(req, "/login", "Wrong email or password.")
    req.new_session(user["id"])
    return redirect(req, "/")


@route("POST", "/logout")
def logout(req):
    req.new_session(None)
    return redirect(req, "/login", "Signed out.")


@route("GET", "/")
def my_shifts(req):
    shifts = req.db.run(
        "SELECT s.*, w.id AS swap_id, w.status FROM shifts s"
        " LEFT JOIN swaps w ON w.shift_id = s.id AND w.status IN ('open', 'claimed')"
        " WHERE s.staff_id = :me ORDER BY s.day",
        me=req.user["id"],
    )
    return 200, pages.my_shifts(req, shifts)


@route("GET", "/shifts/<id>/offer")
def offer_page(req, shift_id):
    return 200, pages.offer(req, own_shift(req, shift_id))


@route("POST", "/shifts/<id>/offer")
def offer(req, shift_id):
    own_shift(req, shift_id)
    reason = req.form.get("reason", "").strip()
    if not 1 <= len(reason) <= MAX_REASON:
        raise Refused(422, f"Give a reason of up to {MAX_REASON} characters")
    if req.db.one("SELECT id FROM swaps WHERE shift_id = :id AND status IN ('open', 'claimed')", id=shift_id):
        raise Refused(409, "That shift is already on offer")
    req.db.run(
        "INSERT INTO swaps (shift_id, offered_by, reason) VALUES (:shift, :me, :reason)",
        shift=shift_id, me=req.user["id"], reason=reason,
    )
    return redirect(req, "/board", "Your shift is on the board.")


@route("GET", "/board")
def board(req):
    return 200, pages.board(req, req.db.run(SWAPS + "WHERE w.status = 'open' ORDER BY s.day"))


@route("POST", "/swaps/<id>/withdraw")
def withdraw(req, swap_id):
    if load_swap(req, swap_id, "open")["offered_by"] != req.user["id"]:
        raise Refused(403, "That is not your offer")
    req.db.run("UPDATE swaps SET status = 'withdrawn' WHERE id = :id", id=swap_id)
    return redirect(req, "/", "Offer withdrawn.")


@route("POST", "/swaps/<id>/claim")
def claim(req, swap_id):
    swap = load_swap(req, swap_id, "open")
    if swap["offered_by"] == req.user["id"]:
        raise Refused(409, "You cannot take your own shift")
    check_free(req, req.user["id"], swap)
    req.db.run("UPDATE swaps SET status = 'claimed', taken_by = :me WHERE id = :id", me=req.user["id"], id=swap_id)
    text = f"{req.user['name']} will cover {pages.describe(swap)}, once a manager agrees."
    req.outbox.append((swap["owner_email"], "Someone can cover your shift", text))
    return redirect(req, "/board", "Thanks! A manager will confirm the swap.")


@route("GET", "/approvals", access="manager")
def approvals(req):
    return 200, pages.approvals(req, req.db.run(SWAPS + "WHERE w.status = 'claimed' ORDER BY s.day"))


@route("POST", "/swaps/<id>/approve", access="manager")
def approve(req, swap_id):
    swap = load_swap(req, swap_id, "claimed")
    check_free(req, swap["taken_by"], swap)
    req.db.run("UPDATE shifts SET staff_id = :taker WHERE id = :id", taker=swap["taken_by"], id=swap["shift_id"])
    req.db.run("UPDATE swaps SET status = 'approved' WHERE id = :id", id=swap_id)
    for address in (swap["owner_email"], swap["taker_email"]):
        req.outbox.append((address, "Swap approved", f"{swap['taker']} now works {pages.describe(swap)}."))
    return redirect(req, "/approvals", "Swap approved.")


@route("POST", "/swaps/<id>/decline", access="manager")
def decline(req, swap_id):
    swap = load_swap(req, swap_id, "claimed")
    req.db.run("UPDATE swaps SET status = 'open', taken_by = NULL WHERE id = :id", id=swap_id)
    for address in (swap["owner_email"], swap["taker_email"]):
        req.outbox.append((address, "Swap declined", f"{pages.describe(swap)} is back on the board."))
    return redirect(req, "/approvals", "Swap declined.")


@route("GET", "/profile")
def profile_page(req):
    return 200, pages.profile(req)


@route("POST", "/profile")
def profile(req):
    phone = req.form.get("phone", "").strip()
    if not re.fullmatch(r"(\+?[0-9 ]{7,16})?", phone):
        raise Refused(422, "That does not look like a phone number")
    req.db.run("UPDATE staff SET phone = :phone WHERE id = :me", phone=phone, me=req.user["id"])
    return redirect(req, "/profile", "Details saved.")


class Handler(BaseHTTPRequestHandler):
    def new_session(self, user_id):
        SESSIONS.pop(self.sid, None)
        self.sid = secrets.token_hex(16)
        self.session = SESSIONS[self.sid] = {"user": user_id, "csrf": secrets.token_hex(16)}

    def dispatch(self):
        self.user = self.db.one("SELECT * FROM staff WHERE id = :id", id=self.session["user"])
        if self.command == "POST":
            length = int(self.headers.get("Content-Length") or 0)
            if length > 20_000:
                raise Refused(413, "That is too much to send")
            self.form = dict(parse_qsl(self.rfile.read(length).decode(errors="replace")))
            if not hmac.compare_digest(self.form.get("csrf", "").encode(), self.session["csrf"].encode()):
                raise Refused(403, "Reload the page and try again")
        for method, pattern, access, view in ROUTES:
            match = pattern.fullmatch(urlsplit(self.path).path)
            if method != self.command or not match:
                continue
            if access != "anyone" and not self.user:
                return redirect(self, "/login")
            if access == "manager" and not self.user["manager"]:
                raise Refused(403, "Managers only")
            return view(self, *map(int, match.groups()))
        raise Refused(404, "Page not found")

    def respond(self):
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("sid")
        self.sid = cookie.value if cookie else None
        self.session, self.user, self.outbox = SESSIONS.get(self.sid), None, []
        if not self.session:
            self.new_session(None)
        try:
            with Database() as self.db:
                status, content = self.dispatch()
            for letter in self.outbox:  # only once the change is committed
                mail.send(*letter)
        except Refused as refusal:
            status, content = refusal.status, pages.layout(self, str(refusal), "")
        except Exception:
            log.exception("%s %s failed", self.command, self.path)
            status, content = 500, pages.layout(self, "Something went wrong", "")
        body = b"" if status == 303 else content.encode()
        self.send_response(status)
        if status == 303:
            self.send_header("Location", content)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("Set-Cookie", f"sid={self.sid}; Path=/; HttpOnly; SameSite=Lax")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = respond


if __name__ == "__main__":
    address = os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000"))
    ThreadingHTTPServer(address, Handler).serve_forever()

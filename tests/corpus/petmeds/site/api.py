"""The JSON API."""

import re
import secrets
import sqlite3
from dataclasses import dataclass
from datetime import date
from typing import Any

from store import hash_password, send_mail

Json = dict[str, Any]
SCHEDULES = ("daily", "twice", "weekly")


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Call:
    db: sqlite3.Connection
    sid: str
    user: sqlite3.Row
    body: Json


def text(call: Call, key: str, limit: int) -> str:
    value = call.body.get(key)
    if not isinstance(value, str) or not 1 <= len(value.strip()) <= limit or not value.isprintable():
        raise ApiError(422, f"{key} must be 1 to {limit} characters.")
    return value.strip()


def treatment_fields(call: Call) -> Json:
    dose = call.body.get("dose_mg")
    if type(dose) not in (int, float) or not 0 < dose <= 500:
        raise ApiError(422, "The dose must be above 0 and at most 500 mg.")
    schedule = call.body.get("schedule")
    if schedule not in SCHEDULES:
        raise ApiError(422, "Choose a schedule.")
    try:
        ends_on = date.fromisoformat(text(call, "ends_on", 10))
    except ValueError:
        raise ApiError(422, "The last day is not a date.") from None
    return {"pet": text(call, "pet", 30), "drug": text(call, "drug", 60), "dose_mg": dose,
            "schedule": schedule, "ends_on": ends_on.isoformat()}


def own_treatment(call: Call, treatment_id: int) -> sqlite3.Row:
    row = call.db.execute("SELECT * FROM treatments WHERE id = ?", (treatment_id,)).fetchone()
    if row is None or row["owner_id"] != call.user["id"]:
        raise ApiError(404, "No such treatment.")
    return row


def require_vet(call: Call) -> None:
    if call.user["role"] != "vet":
        raise ApiError(403, "Only the vet can do that.")


def login(call: Call) -> Json:
    user = call.db.execute("SELECT * FROM users WHERE email = ?", (text(call, "email", 80).lower(),)).fetchone()
    stored = user["password"] if user else "0$0"
    if not secrets.compare_digest(stored, hash_password(text(call, "password", 200), stored.split("$")[0])):
        raise ApiError(401, "Wrong email or password.")
    old, call.sid = call.sid, secrets.token_hex(16)
    call.db.execute("UPDATE sessions SET sid = ?, user_id = ? WHERE sid = ?", (call.sid, user["id"], old))
    return {}


def logout(call: Call) -> Json:
    call.db.execute("DELETE FROM sessions WHERE sid = ?", (call.sid,))
    return {}


def list_treatments(call: Call) -> Json:
    rows = call.db.execute("SELECT * FROM treatments WHERE owner_id = ? ORDER BY pet, drug", (call.user["id"],))
    return {"treatments": [dict(row) for row in rows]}


def add_treatment(call: Call) -> Json:
    call.db.execute("INSERT INTO treatments VALUES (NULL, :owner, :pet, :drug, :dose_mg, :schedule, :ends_on, 0)",
                    treatment_fields(call) | {"owner": call.user["id"]})
    return {"message": "Treatment added."}


def update_treatment(call: Call, treatment_id: int) -> Json:
    own_treatment(call, treatment_id)
    call.db.execute("UPDATE treatments SET pet = :pet, drug = :drug, dose_mg = :dose_mg, schedule = :schedule, "
                    "ends_on = :ends_on WHERE id = :id", treatment_fields(call) | {"id": treatment_id})
    return {"message": "Treatment updated."}


def delete_treatment(call: Call, treatment_id: int) -> Json:
    own_treatment(call, treatment_id)
    call.db.execute("DELETE FROM refills WHERE treatment_id = ?", (treatment_id,))
    call.db.execute("DELETE FROM treatments WHERE id = ?", (treatment_id,))
    return {"message": "Treatment removed."}


def give_dose(call: Call, treatment_id: int) -> Json:
    treatment = own_treatment(call, treatment_id)
    if treatment["remaining"] < 1:
        raise ApiError(409, "No doses are left.")
    call.db.execute("UPDATE treatments SET remaining = remaining - 1 WHERE id = ?", (treatment_id,))
    return {"message": "Dose recorded."}


def request_refill(call: Call, treatment_id: int) -> Json:
    own_treatment(call, treatment_id)
    if call.db.execute("SELECT 1 FROM refills WHERE treatment_id = ? AND status = 'open'", (treatment_id,)).fetchone():
        raise ApiError(409, "The vet already has this request.")
    call.db.execute("INSERT INTO refills (treatment_id, doses) VALUES (?, 30)", (treatment_id,))
    return {"message": "Refill requested."}


def set_sitter(call: Call) -> Json:
    address = text(call, "sitter", 80)
    if not re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", address):
        raise ApiError(422, "That is not an email address.")
    call.db.execute("UPDATE users SET sitter = ? WHERE id = ?", (address, call.user["id"]))
    return {"message": "Sitter saved."}


def share_plan(call: Call) -> Json:
    if not call.user["sitter"]:
        raise ApiError(409, "Save your sitter's address first.")
    plan = list_treatments(call)["treatments"]
    lines = [f"{t['pet']}: {t['drug']} {t['dose_mg']:g} mg, {t['schedule']}, until {t['ends_on']}" for t in plan]
    send_mail(call.user["sitter"], f"Medication plan from {call.user['name']}", "\n".join(lines))
    return {"message": "Plan sent to your sitter."}


REFILLS = """SELECT r.*, t.pet, t.drug, u.name, u.email FROM refills r JOIN treatments t ON t.id = r.treatment_id
    JOIN users u ON u.id = t.owner_id WHERE r.status = 'open'"""


def list_refills(call: Call) -> Json:
    require_vet(call)
    return {"refills": [dict(row) for row in call.db.execute(REFILLS)]}


def approve_refill(call: Call, refill_id: int) -> Json:
    require_vet(call)
    refill = call.db.execute(REFILLS + " AND r.id = ?", (refill_id,)).fetchone()
    if refill is None:
        raise ApiError(404, "No such request.")
    call.db.execute("UPDATE refills SET status = 'approved' WHERE id = ?", (refill_id,))
    call.db.execute("UPDATE treatments SET remaining = remaining + ? WHERE id = ?",
                    (refill["doses"], refill["treatment_id"]))
    send_mail(refill["email"], "Your refill is ready", f"{refill['doses']} doses of {refill['drug']} are waiting.")
    return {"message": "Refill approved."}


ROUTES = [
    ("POST", "/api/login", login),
    ("POST", "/api/logout", logout),
    ("GET", "/api/treatments", list_treatments),
    ("POST", "/api/treatments", add_treatment),
    ("PUT", r"/api/treatments/(\d{1,9})", update_treatment),
    ("DELETE", r"/api/treatments/(\d{1,9})", delete_treatment),
    ("POST", r"/api/treatments/(\d{1,9})/doses", give_dose),
    ("POST", r"/api/treatments/(\d{1,9})/refills", request_refill),
    ("PUT", "/api/sitter", set_sitter),
    ("POST", "/api/share", share_plan),
    ("GET", "/api/refills", list_refills),
    ("POST", r"/api/refills/(\d{1,9})/approve", approve_refill),
]


def dispatch(call: Call, method: str, path: str) -> Json:
    for verb, pattern, handler in ROUTES:
        if verb == method and (match := re.fullmatch(pattern, path)):
            if call.user is None and handler is not login:
                raise ApiError(401, "Sign in first.")
            return handler(call, *map(int, match.groups()))
    raise ApiError(404, "No such endpoint.")

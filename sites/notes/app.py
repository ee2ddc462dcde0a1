"""Private notes behind a login."""

import os
import secrets
from collections.abc import Callable
from functools import wraps

import store
from flask import Flask, Response, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import check_password_hash

View = Callable[..., ResponseReturnValue]

app = Flask(__name__)
app.secret_key = secrets.token_hex(32)


@app.template_global()
def csrf_token() -> str:
    return str(session.setdefault("csrf_token", secrets.token_hex(16)))


@app.before_request
def check_token() -> None:
    if request.method == "POST" and request.form.get("csrf_token") != csrf_token():
        abort(400, "The form has expired.")


@app.after_request
def add_policy(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
    return response


def login_required(view: View) -> View:
    @wraps(view)
    def guarded(**arguments: object) -> ResponseReturnValue:
        if "user" not in session:
            flash("Please sign in first.")
            return redirect(url_for("login"))
        return view(**arguments)

    return guarded


def problem_with(title: str, body: str) -> str:
    if not title:
        return "Please give the note a title."
    if len(title) > 80:
        return "The title may have at most 80 characters."
    if not body:
        return "Please write some text."
    return ""


@app.get("/")
def home() -> ResponseReturnValue:
    return render_template("home.html")


@app.get("/help")
def help_page() -> ResponseReturnValue:
    return render_template("help.html")


@app.get("/privacy")
def privacy() -> ResponseReturnValue:
    return render_template("privacy.html")


@app.route("/account/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("login.html")
    user = store.user_named(request.form.get("username", ""))
    if user is None or not check_password_hash(user["password"], request.form.get("password", "")):
        return render_template("login.html", problem="Wrong name or password."), 401
    session.clear()
    session.update(user=user["id"], name=user["name"])
    return redirect(url_for("list_notes"))


@app.post("/account/logout")
def logout() -> ResponseReturnValue:
    session.clear()
    flash("You are signed out.")
    return redirect(url_for("home"))


@app.get("/account")
@login_required
def account() -> ResponseReturnValue:
    return render_template("account.html", count=len(store.notes_of(session["user"])))


@app.get("/notes")
@login_required
def list_notes() -> ResponseReturnValue:
    return render_template("notes.html", notes=store.notes_of(session["user"]))


@app.route("/notes/new", methods=["GET", "POST"])
@login_required
def new_note() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("new.html")
    title = request.form.get("title", "").strip()
    body = request.form.get("body", "").strip()
    if problem := problem_with(title, body):
        return render_template("new.html", problem=problem, title=title, body=body), 400
    note_id = store.add_note(session["user"], title, body)
    flash("Note saved.")
    return redirect(url_for("show_note", note_id=note_id))


@app.get("/notes/<int:note_id>")
@login_required
def show_note(note_id: int) -> ResponseReturnValue:
    note = store.note(session["user"], note_id) or abort(404)
    return render_template("note.html", note=note)


@app.post("/notes/<int:note_id>/delete")
@login_required
def delete_note(note_id: int) -> ResponseReturnValue:
    store.delete_note(session["user"], note_id)
    flash("Note deleted.")
    return redirect(url_for("list_notes"))


@app.errorhandler(404)
def not_found(_error: Exception) -> ResponseReturnValue:
    return render_template("missing.html"), 404


if __name__ == "__main__":
    store.create()
    app.run(os.environ.get("HOST", "127.0.0.1"), int(os.environ.get("PORT", "8000")))

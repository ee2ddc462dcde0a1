import os
import re
import secrets
import smtplib
from datetime import date
from email.message import EmailMessage
from html import escape

import store

ADULT_PENCE = 850
CHILD_PENCE = 350
MAX_PARTY = 14
TOUR_PLACES = 20
SLOTS = ("10:30", "13:00", "15:00")
DESKS = {
    "general": "hello@tidemill.example",
    "schools": "learning@tidemill.example",
    "collection": "curator@tidemill.example",
}
BOX_OFFICE = "tickets@tidemill.example"


def send_mail(to, subject, text, reply_to=None):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "website@tidemill.example", to, subject
    if reply_to:
        mail["Reply-To"] = reply_to
    mail.set_content(text)
    host, port = os.environ.get("SMTP_HOST", "127.0.0.1"), int(os.environ.get("SMTP_PORT", "1025"))
    with smtplib.SMTP(host, port, local_hostname="tidemill.example", timeout=5) as smtp:
        smtp.send_message(mail)


def is_email(text):
    return len(text) <= 120 and re.fullmatch(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", text) is not None


def count(text):
    return int(text) if re.fullmatch(r"[0-9]{1,3}", text) else None


def listing(items):
    return "".join(
        f'<li><a href="/collection/{item["slug"]}">{escape(item["title"])}</a>, {item["year"]}</li>' for item in items
    )


def plain(template, title):
    return lambda request: request.render(template, title)


def collection(request):
    room = request.query["room"]
    items = [item for item in store.objects() if not room or item["room"] == room]
    request.render("collection", "The collection", items_html=listing(items))


def exhibit(request, slug):
    item = next((item for item in store.objects() if item["slug"] == slug), None)
    if item is None:
        return request.notice("Page not found", "We have no such object.", 404)
    request.render("object", item["title"], year=item["year"], room=item["room"], description=item["description"])


def search(request):
    words = request.query["q"][:80]
    found = [item for item in store.objects() if words.lower() in f"{item['title']} {item['description']}".lower()]
    request.render("search", "Search results", words=words, total=len(found), items_html=listing(found))


def contact(request):
    form = request.form
    message = {key: form[key] for key in ("name", "email", "topic", "message")}
    if not 1 <= len(message["name"]) <= 80 or not is_email(message["email"]):
        return request.refuse("contact", "Contact us", "Please give your name and a valid email address.")
    if message["topic"] not in DESKS:
        return request.refuse("contact", "Contact us", "Please choose a topic.")
    if not 10 <= len(message["message"]) <= 2000:
        return request.refuse("contact", "Contact us", "Your message should be 10 to 2000 characters long.")
    store.log_message(message)
    text = f"{message['name']} wrote:\n\n{message['message']}"
    send_mail(DESKS[message["topic"]], "Website enquiry", text, reply_to=message["email"])
    request.redirect("/thanks/contact")


def ticket_problem(form, adults, children):
    if not 1 <= len(form["name"]) <= 80 or not is_email(form["email"]):
        return "Please give your name and a valid email address."
    try:
        day = date.fromisoformat(form["date"])
    except ValueError:
        return "Please choose a date."
    if day < date.today() or day.weekday() == 0:  # noqa: DTZ011
        return "Please choose a day still to come. We are closed on Mondays."
    if form["slot"] not in SLOTS:
        return "Please choose a tour."
    if not adults or children is None or adults + children > MAX_PARTY:
        return f"A party needs at least one adult and may have up to {MAX_PARTY} people."
    same_tour = [row for row in store.rows("tickets") if (row["date"], row["slot"]) == (form["date"], form["slot"])]
    if sum(int(row["adults"]) + int(row["children"]) for row in same_tour) + adults + children > TOUR_PLACES:
        return "That tour does not have enough places left."
    return None


def tickets(request):
    form = request.form
    adults, children = count(form["adults"]), count(form["children"] or "0")
    if problem := ticket_problem(form, adults, children):
        return request.refuse("tickets", "Request tickets", problem)
    pence = adults * ADULT_PENCE + children * CHILD_PENCE
    reference = f"TM-{1001 + len(store.rows('tickets'))}"
    record = {key: form[key] for key in ("name", "email", "date", "slot")}
    store.add("tickets", {**record, "reference": reference, "adults": adults, "children": children, "pence": pence})
    summary = f"{form['date']} at {form['slot']}: {adults} adults, {children} children. Pay GBP {pence / 100:.2f}."
    send_mail(form["email"], f"Your visit, {reference}", summary)
    send_mail(BOX_OFFICE, f"Ticket request {reference}", f"{summary}\nName: {form['name']}")
    request.redirect("/thanks/tickets")


def subscribe(request):
    form = request.form
    email = form["email"].lower()
    if not is_email(email) or form["frequency"] not in ("monthly", "quarterly"):
        return request.refuse("newsletter", "Newsletter", "Please give a valid email address and choose how often.")
    if form["consent"] != "yes":
        return request.refuse("newsletter", "Newsletter", "Please tick the box so that we may write to you.")
    if all(row["email"] != email for row in store.rows("subscribers")):
        token = secrets.token_hex(8)
        store.add("subscribers", {"email": email, "frequency": form["frequency"], "token": token})
        send_mail(email, "Welcome to Mill Race", f"To leave the list at any time, use this code: {token}")
    request.redirect("/thanks/newsletter")


def unsubscribe(request):
    everyone = store.rows("subscribers")
    staying = [row for row in everyone if row["token"] != request.form["code"]]
    if len(staying) == len(everyone):
        return request.refuse("leave", "Leave the list", "We do not know that code.")
    store.write("subscribers", staying)
    request.redirect("/thanks/leave")


def thanks(request, what):
    texts = {
        "contact": "We have your message and will reply within three days.",
        "tickets": "Your places are reserved. Please pay at the door.",
        "newsletter": "You are on the list.",
        "leave": "We will not write again.",
    }
    request.notice("Thank you", texts[what])

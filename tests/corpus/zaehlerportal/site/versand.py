"""Verschickt die E-Mails des Portals."""

import os
import smtplib
from email.message import EmailMessage

from flask import render_template

ABSENDER = "portal@stadtwerke-erlenau.example"
SERVICE = "service@stadtwerke-erlenau.example"
THEMEN = {
    "Allgemeine Frage": SERVICE,
    "Rechnung": "abrechnung@stadtwerke-erlenau.example",
    "Defekter Zähler": "technik@stadtwerke-erlenau.example",
}


def sende(an, betreff, vorlage, antwort_an=SERVICE, **werte):
    mail = EmailMessage()
    mail["From"] = ABSENDER
    mail["To"] = an
    mail["Reply-To"] = antwort_an
    mail["Subject"] = betreff
    mail.set_content(render_template(f"mail/{vorlage}.txt", **werte))
    with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"]), "localhost", timeout=5) as smtp:
        smtp.send_message(mail)

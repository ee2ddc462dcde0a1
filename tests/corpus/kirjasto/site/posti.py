"""Sähköpostin lähetys."""
import os
import smtplib
from email.message import EmailMessage

LAHETTAJA = "Kyläkirjasto <kirjasto@example.org>"


def laheta(vastaanottaja, aihe, teksti, vastaus=None):
    viesti = EmailMessage()
    viesti["From"] = LAHETTAJA
    viesti["To"] = vastaanottaja
    viesti["Subject"] = aihe
    if vastaus:
        viesti["Reply-To"] = vastaus
    viesti.set_content(teksti)
    with smtplib.SMTP(os.environ.get("SMTP_HOST", "127.0.0.1"), int(os.environ.get("SMTP_PORT", "1025")), timeout=5) as smtp:
        smtp.send_message(viesti)

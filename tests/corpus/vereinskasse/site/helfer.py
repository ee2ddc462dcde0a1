import logging
import os
import re
import smtplib
from datetime import date, datetime
from email.message import EmailMessage


def euro(cent):
    return f"{cent / 100:,.2f} €".translate(str.maketrans(",.", ".,"))


def in_cent(text):
    """'12,5' wird 1250. Was kein Betrag ist, wird None."""
    treffer = re.fullmatch(r"(\d{1,5})(?:[.,](\d{1,2}))?", text)
    if not treffer:
        return None
    return int(treffer[1]) * 100 + int((treffer[2] or "0").ljust(2, "0"))


def belegdatum(text):
    try:
        tag = date.fromisoformat(text)
    except ValueError:
        return None
    return tag.isoformat() if tag <= datetime.now().astimezone().date() else None


def iban_gueltig(iban):
    return bool(re.fullmatch(r"DE\d{20}", iban, re.ASCII)) and int(iban[4:] + "1314" + iban[2:4]) % 97 == 1


def senden(an, betreff, text):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "kasse@tsv-eichenau.example", an, betreff
    mail.set_content(text)
    try:
        with smtplib.SMTP(os.environ.get("SMTP_HOST", "127.0.0.1"), int(os.environ.get("SMTP_PORT", "25")), "kasse", 3) as smtp:
            smtp.send_message(mail)
    except OSError as fehler:
        logging.getLogger(__name__).warning("Mail an %s nicht zugestellt: %s", an, fehler)

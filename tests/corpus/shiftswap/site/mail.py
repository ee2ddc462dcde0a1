import logging
import os
import smtplib
from email.message import EmailMessage

log = logging.getLogger(__name__)


def send(to, subject, body):
    message = EmailMessage()
    message["From"] = "rota@grocer.example"
    message["To"] = to
    message["Subject"] = subject
    message.set_content(body)
    try:
        with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"]), timeout=5) as server:
            server.send_message(message)
    except OSError:
        log.exception("could not mail %s", to)

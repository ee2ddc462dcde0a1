import os
import smtplib
from email.message import EmailMessage


def wyslij(do, temat, tresc, odpowiedz_do=None):
    list_ = EmailMessage()
    list_["From"] = "szopa@ogrod.example"
    list_["To"] = do
    list_["Subject"] = temat
    if odpowiedz_do:
        list_["Reply-To"] = odpowiedz_do
    list_.set_content(tresc)
    with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"]), "localhost", timeout=5) as serwer:
        serwer.send_message(list_)

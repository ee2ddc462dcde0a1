"""Relevés d'eau de la résidence des Tilleuls."""

import os
import re
import secrets
import sqlite3
import traceback
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import Template
from urllib.parse import parse_qsl, urlsplit

from base import RACINE, empreinte, envoyer, ouvrir

COMPTEURS = {"froide": "Eau froide", "chaude": "Eau chaude", "jardin": "Robinet du jardin"}
URGENCES = {"normale": "Peut attendre", "haute": "Dans la journée"}
SYNDIC = "syndic@tilleuls.example"
ENTETES = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Refus(Exception):
    def __init__(self, statut: int, texte: str) -> None:
        self.statut, self.texte = statut, texte


@dataclass
class Reponse:
    corps: str = ""
    statut: int = 200
    vers: str = ""
    genre: str = "text/html"


@dataclass
class Requete:
    db: sqlite3.Connection
    cle: str
    jeton: str
    moi: sqlite3.Row
    champs: dict[str, str]

    def champ(self, nom: str) -> str:
        return self.champs.get(nom, "").strip()


def gabarit(fichier: str, **valeurs: object) -> str:
    """Toutes les valeurs sont échappées, sauf celles dont le nom finit par _html."""
    texte = (RACINE / "gabarits" / f"{fichier}.html").read_text(encoding="utf-8")
    return Template(texte).substitute({k: v if k.endswith("_html") else escape(str(v)) for k, v in valeurs.items()})


def page(r: Requete, fichier: str, titre: str, **valeurs: object) -> Reponse:
    message = r.db.execute("SELECT message FROM sessions WHERE cle = ?", (r.cle,)).fetchone()[0]
    r.db.execute("UPDATE sessions SET message = '' WHERE cle = ?", (r.cle,))
    menu = gabarit("menu", jeton=r.jeton, nom=r.moi["nom"]) if r.moi else ""
    contenu = gabarit(fichier, jeton=r.jeton, **valeurs)
    return Reponse(gabarit("cadre", titre=titre, message=message, menu_html=menu, contenu_html=contenu))


def rediriger(r: Requete, vers: str, message: str) -> Reponse:
    r.db.execute("UPDATE sessions SET message = ? WHERE cle = ?", (message, r.cle))
    return Reponse(statut=303, vers=vers)


def options(choix: dict[str, str], actuel: str = "") -> str:
    return "".join(f'<option value="{k}"{" selected" * (k == actuel)}>{v}</option>' for k, v in choix.items())


def en_m3(litres: int) -> str:
    return f"{litres // 1000},{litres % 1000:03d}"


def lire_index(texte: str) -> int:
    if not re.fullmatch(r"\d{1,5}([.,]\d{1,3})?", texte):
        raise Refus(422, "L'index doit être un nombre de m³, inférieur à 100 000.")
    return int(Decimal(texte.replace(",", ".")) * 1000)


def lire_releve(r: Requete) -> tuple[str, int, str, str]:
    if r.champ("compteur") not in COMPTEURS:
        raise Refus(422, "Choisissez un compteur.")
    try:
        jour = date.fromisoformat(r.champ("jour"))
    except ValueError:
        raise Refus(422, "La date est invalide.") from None
    if jour > date.today():  # noqa: DTZ011
        raise Refus(422, "La date ne peut pas être dans le futur.")
    if len(r.champ("remarque")) > 120:
        raise Refus(422, "La remarque est trop longue.")
    return r.champ("compteur"), lire_index(r.champ("index")), jour.isoformat(), r.champ("remarque")


def mon_releve(r: Requete, numero: int) -> sqlite3.Row:
    releve = r.db.execute("SELECT * FROM releves WHERE id = ?", (numero,)).fetchone()
    if releve is None:
        raise Refus(404, "Relevé introuvable.")
    if releve["resident_id"] != r.moi["id"]:
        raise Refus(403, "Ce relevé n'est pas le vôtre.")
    if releve["etat"] == "validé":
        raise Refus(409, "Un relevé validé ne peut plus changer.")
    return releve


def lignes(r: Requete, fichier: str, releves: list[sqlite3.Row]) -> str:
    return "".join(
        gabarit(fichier, jeton=r.jeton, index=en_m3(x["litres"]), libelle=COMPTEURS[x["compteur"]], **x)
        for x in releves
    )


def accueil(r: Requete) -> Reponse:
    if not r.moi:
        return page(r, "connexion", "Connexion")
    releves = r.db.execute("SELECT * FROM releves WHERE resident_id = ? ORDER BY jour", (r.moi["id"],)).fetchall()
    return page(r, "releves", "Mes relevés", lignes_html=lignes(r, "ligne", releves))


def connecter(r: Requete) -> Reponse:
    qui = r.db.execute("SELECT * FROM residents WHERE courriel = ?", (r.champ("courriel").lower(),)).fetchone()
    attendu = qui["empreinte"] if qui else "0:0"
    if not secrets.compare_digest(attendu, empreinte(r.champs.get("mot", ""), attendu.split(":")[0])):
        raise Refus(401, "Identifiants incorrects.")
    ancienne, r.cle = r.cle, secrets.token_hex(16)
    r.db.execute("UPDATE sessions SET cle = ?, resident_id = ? WHERE cle = ?", (r.cle, qui["id"], ancienne))
    return rediriger(r, "/", f"Bonjour {qui['nom']}.")


def deconnecter(r: Requete) -> Reponse:
    r.db.execute("DELETE FROM sessions WHERE cle = ?", (r.cle,))
    return Reponse(statut=303, vers="/")


def nouveau(r: Requete) -> Reponse:
    return page(r, "saisie", "Nouveau relevé", action="/releves", options_html=options(COMPTEURS),
                index="", jour="", remarque="")


def creer(r: Requete) -> Reponse:
    r.db.execute("INSERT INTO releves (compteur, litres, jour, remarque, resident_id) VALUES (?, ?, ?, ?, ?)",
                 (*lire_releve(r), r.moi["id"]))
    return rediriger(r, "/", "Relevé enregistré.")


def editer(r: Requete, numero: int) -> Reponse:
    x = mon_releve(r, numero)
    return page(r, "saisie", "Corriger un relevé", action=f"/releves/{numero}", index=en_m3(x["litres"]),
                options_html=options(COMPTEURS, x["compteur"]), jour=x["jour"], remarque=x["remarque"])


def corriger(r: Requete, numero: int) -> Reponse:
    mon_releve(r, numero)
    r.db.execute("UPDATE releves SET compteur = ?, litres = ?, jour = ?, remarque = ? WHERE id = ?",
                 (*lire_releve(r), numero))
    return rediriger(r, "/", "Relevé corrigé.")


def supprimer(r: Requete, numero: int) -> Reponse:
    mon_releve(r, numero)
    r.db.execute("DELETE FROM releves WHERE id = ?", (numero,))
    return rediriger(r, "/", "Relevé supprimé.")


def incident(r: Requete) -> Reponse:
    return page(r, "incident", "Signaler une fuite", options_html=options(URGENCES))


def signaler(r: Requete) -> Reponse:
    urgence, description = r.champ("urgence"), r.champ("description")
    if urgence not in URGENCES or not 10 <= len(description) <= 500:
        raise Refus(422, "Choisissez l'urgence et décrivez la fuite en 10 à 500 caractères.")
    r.db.execute("INSERT INTO incidents VALUES (NULL, ?, ?, ?)", (r.moi["id"], urgence, description))
    envoyer(SYNDIC, f"Fuite, urgence {urgence}", f"{r.moi['nom']} ({r.moi['telephone']}) :\n{description}")
    return rediriger(r, "/", "Le syndic est prévenu.")


def profil(r: Requete) -> Reponse:
    return page(r, "profil", "Mon profil", telephone=r.moi["telephone"])


def changer_profil(r: Requete) -> Reponse:
    if not re.fullmatch(r"0\d{9}", r.champ("telephone")):
        raise Refus(422, "Le téléphone comporte dix chiffres.")
    r.db.execute("UPDATE residents SET telephone = ? WHERE id = ?", (r.champ("telephone"), r.moi["id"]))
    return rediriger(r, "/profil", "Profil mis à jour.")


def aide(r: Requete) -> Reponse:
    return page(r, "aide", "Lire son compteur")


def controle(r: Requete) -> Reponse:
    releves = r.db.execute("SELECT x.*, nom FROM releves x JOIN residents p ON p.id = x.resident_id "
                           "WHERE etat = 'en attente' ORDER BY jour").fetchall()
    return page(r, "controle", "Relevés à contrôler", lignes_html=lignes(r, "ligne_controle", releves))


def decider(r: Requete, numero: int) -> Reponse:
    etat = {"oui": "validé", "non": "refusé"}.get(r.champ("decision"))
    x = r.db.execute("SELECT x.*, p.courriel FROM releves x JOIN residents p ON p.id = x.resident_id "
                     "WHERE x.id = ? AND etat = 'en attente'", (numero,)).fetchone()
    if x is None or etat is None:
        raise Refus(409, "Cette décision est impossible.")
    r.db.execute("UPDATE releves SET etat = ? WHERE id = ?", (etat, numero))
    envoyer(x["courriel"], f"Relevé {etat}", f"Votre relevé du {x['jour']} ({en_m3(x['litres'])} m³) est {etat}.")
    return rediriger(r, "/syndic", f"Relevé {etat}.")


ROUTES = [
    ("GET", "/", accueil, "tous"),
    ("GET", "/aide", aide, "tous"),
    ("POST", "/connexion", connecter, "tous"),
    ("POST", "/deconnexion", deconnecter, "resident"),
    ("GET", "/releves/nouveau", nouveau, "resident"),
    ("POST", "/releves", creer, "resident"),
    ("GET", r"/releves/(\d{1,9})", editer, "resident"),
    ("POST", r"/releves/(\d{1,9})", corriger, "resident"),
    ("POST", r"/releves/(\d{1,9})/supprimer", supprimer, "resident"),
    ("GET", "/fuite", incident, "resident"),
    ("POST", "/fuite", signaler, "resident"),
    ("GET", "/profil", profil, "resident"),
    ("POST", "/profil", changer_profil, "resident"),
    ("GET", "/syndic", controle, "syndic"),
    ("POST", r"/syndic/(\d{1,9})", decider, "syndic"),
]


def aiguiller(r: Requete, methode: str, chemin: str) -> Reponse:
    for verbe, motif, vue, acces in ROUTES:
        if verbe != methode or not (trouve := re.fullmatch(motif, chemin)):
            continue
        if acces != "tous" and not r.moi:
            return rediriger(r, "/", "Connectez-vous d'abord.")
        if acces == "syndic" and not r.moi["syndic"]:
            raise Refus(403, "Page réservée au syndic.")
        if methode == "POST" and not secrets.compare_digest(r.champ("jeton").encode(), r.jeton.encode()):
            raise Refus(403, "Le formulaire a expiré.")
        return vue(r, *map(int, trouve.groups()))
    raise Refus(404, "Page introuvable.")


class Guichet(BaseHTTPRequestHandler):
    def requete(self, db: sqlite3.Connection) -> Requete:
        temoin = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        s = db.execute("SELECT * FROM sessions WHERE cle = ?", (temoin.value if temoin else "",)).fetchone()
        if s is None:
            s = {"cle": secrets.token_hex(16), "jeton": secrets.token_hex(16), "resident_id": None}
            db.execute("INSERT INTO sessions (cle, jeton) VALUES (:cle, :jeton)", s)
            db.commit()
        moi = db.execute("SELECT * FROM residents WHERE id = ?", (s["resident_id"],)).fetchone()
        corps = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), 65_536))
        return Requete(db, s["cle"], s["jeton"], moi, dict(parse_qsl(corps.decode(errors="replace"))))

    def servir(self) -> None:
        chemin = urlsplit(self.path).path
        if chemin == "/favicon.ico":
            return self.repondre(Reponse(statut=204))
        if chemin == "/static/style.css":
            return self.repondre(Reponse((RACINE / "static/style.css").read_text(), genre="text/css"))
        with closing(ouvrir()) as db:
            r = self.requete(db)
            try:
                reponse = aiguiller(r, self.command, chemin)
            except Exception as erreur:  # noqa: BLE001
                db.rollback()
                if not isinstance(erreur, Refus):
                    traceback.print_exc()
                    erreur = Refus(500, "Erreur interne.")
                reponse = page(r, "erreur", "Action impossible", texte=erreur.texte)
                reponse.statut = erreur.statut
            db.commit()
        self.repondre(reponse, r.cle)

    def repondre(self, reponse: Reponse, cle: str = "") -> None:
        self.send_response(reponse.statut)
        for nom, valeur in ENTETES.items():
            self.send_header(nom, valeur)
        self.send_header("Content-Type", f"{reponse.genre}; charset=utf-8")
        if cle:
            self.send_header("Set-Cookie", f"session={cle}; Path=/; HttpOnly; SameSite=Lax")
        if reponse.vers:
            self.send_header("Location", reponse.vers)
        self.end_headers()
        self.wfile.write(reponse.corps.encode())

    do_GET = do_POST = servir


if __name__ == "__main__":
    ThreadingHTTPServer((os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"])), Guichet).serve_forever()

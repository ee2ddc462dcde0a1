"""Base de datos, contraseñas y correo. Ejecutado como programa, crea los datos iniciales."""

import hashlib
import hmac
import secrets
import sqlite3
from email.message import EmailMessage
from pathlib import Path

RAIZ = Path(__file__).parent
ESQUEMA = """
DROP TABLE IF EXISTS entregas;
DROP TABLE IF EXISTS socios;
CREATE TABLE socios (id INTEGER PRIMARY KEY, usuario TEXT UNIQUE NOT NULL, nombre TEXT NOT NULL,
    correo TEXT NOT NULL, telefono TEXT NOT NULL, rol TEXT NOT NULL, clave TEXT NOT NULL);
CREATE TABLE entregas (id INTEGER PRIMARY KEY, socio_id INTEGER NOT NULL REFERENCES socios, finca TEXT NOT NULL,
    variedad TEXT NOT NULL, kilos REAL NOT NULL, fecha TEXT NOT NULL, centimos INTEGER);
"""


def conectar() -> sqlite3.Connection:
    bd = sqlite3.connect(RAIZ / "almazara.db")
    bd.row_factory = sqlite3.Row
    return bd


def cifrar(clave: str, sal: str = "") -> str:
    sal = sal or secrets.token_hex(8)
    return sal + "$" + hashlib.pbkdf2_hmac("sha256", clave.encode(), sal.encode(), 60_000).hex()


def coincide(clave: str, guardada: str) -> bool:
    return hmac.compare_digest(cifrar(clave, guardada.split("$")[0]), guardada)


def enviar(para: str, asunto: str, texto: str) -> None:
    mensaje = EmailMessage()
    mensaje["From"] = "oficina@almazara.example"
    mensaje["To"] = para
    mensaje["Subject"] = asunto
    mensaje.set_content(texto)
    (RAIZ / "correo").mkdir(exist_ok=True)
    (RAIZ / "correo" / f"{secrets.token_hex(8)}.eml").write_bytes(bytes(mensaje))


def sembrar() -> None:
    with conectar() as bd:
        bd.executescript(ESQUEMA)
        for usuario, nombre, telefono, rol in [
            ("rosario", "Rosario Vega", "600111222", "admin"),
            ("ines", "Inés Molina", "600333444", "socio"),
            ("tomas", "Tomás Quesada", "600555666", "socio"),
        ]:
            fila = (usuario, nombre, f"{usuario}@almazara.example", telefono, rol, cifrar(f"aceituna-{usuario}"))
            bd.execute("INSERT INTO socios VALUES (NULL, ?, ?, ?, ?, ?, ?)", fila)
        bd.executemany(
            "INSERT INTO entregas VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [
                (2, "La Solana", "hojiblanca", 840, "2024-11-04", None),
                (2, "El Cerrillo", "picual", 1320, "2024-11-09", None),
                (3, "Los Llanos", "arbequina", 2150.5, "2024-11-12", None),
                (3, "Fuente Vieja", "picual", 610, "2024-11-15", None),
                (2, "Las Viñas", "picual", 500, "2024-10-28", 41000),
                (3, "El Pinar", "hojiblanca", 975, "2024-11-18", None),
            ],
        )


if __name__ == "__main__":
    sembrar()

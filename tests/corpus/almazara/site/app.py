"""Portal de socios de la almazara: entregas de aceituna y liquidaciones."""

import hmac
import logging
import os
import re
import secrets
import sqlite3
from contextlib import closing
from datetime import date
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import Template
from urllib.parse import parse_qsl, urlsplit

from datos import RAIZ, cifrar, coincide, conectar, enviar

PRECIOS = {"picual": 82, "hojiblanca": 76, "arbequina": 91}  # céntimos por kilo
MAX_KILOS = 20_000
CABECERAS = {
    "Content-Security-Policy": "default-src 'self'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
SESIONES: dict[str, dict[str, str]] = {}
logger = logging.getLogger(__name__)


class Rechazo(Exception):
    def __init__(self, estado: int, motivo: str) -> None:
        super().__init__(motivo)
        self.estado = estado


def plantilla(archivo: str, **valores: object) -> str:
    """Escapa todos los valores, salvo aquellos cuyo nombre termina en _html."""
    texto = (RAIZ / "plantillas" / f"{archivo}.html").read_text(encoding="utf-8")
    return Template(texto).substitute({k: v if k.endswith("_html") else escape(str(v)) for k, v in valores.items()})


def cifra(valor: float) -> str:
    return f"{valor:g}".replace(".", ",")


def euros(centimos: int) -> str:
    return f"{centimos // 100},{centimos % 100:02d} €"


def leer_kilos(texto: str) -> float:
    try:
        kilos = float(texto.replace(",", "."))
    except ValueError:
        raise Rechazo(400, "Los kilos deben ser un número.") from None
    if not 1 <= kilos <= MAX_KILOS:
        raise Rechazo(400, f"Una entrega pesa entre 1 y {MAX_KILOS} kilos.")
    return round(kilos, 1)


def leer_entrega(campos: dict[str, str]) -> tuple[str, str, float, str]:
    finca = campos.get("finca", "").strip()
    if not 2 <= len(finca) <= 60:
        raise Rechazo(400, "El nombre de la finca tiene entre 2 y 60 caracteres.")
    variedad = campos.get("variedad", "")
    if variedad not in PRECIOS:
        raise Rechazo(400, "Elige una variedad de la lista.")
    try:
        fecha = date.fromisoformat(campos.get("fecha", ""))
    except ValueError:
        raise Rechazo(400, "La fecha no es válida.") from None
    return finca, variedad, leer_kilos(campos.get("kilos", "")), fecha.isoformat()


class Portal(BaseHTTPRequestHandler):
    def responder(self, estado: int, cuerpo: str, tipo: str = "text/html", destino: str = "") -> None:
        self.bd.commit()
        contenido = cuerpo.encode()
        self.send_response(estado)
        for nombre, valor in CABECERAS.items():
            self.send_header(nombre, valor)
        self.send_header("Content-Type", f"{tipo}; charset=utf-8")
        self.send_header("Content-Length", str(len(contenido)))
        if self.sesion_nueva:
            self.send_header("Set-Cookie", f"sesion={self.sesion_nueva}; Path=/; HttpOnly; SameSite=Lax")
        if destino:
            self.send_header("Location", destino)
        self.end_headers()
        self.wfile.write(contenido)

    def trozo(self, archivo: str, **valores: object) -> str:
        return plantilla(archivo, csrf=self.sesion["csrf"], **valores)

    def pagina(self, titulo: str, cuerpo: str, estado: int = 200) -> None:
        menu = ""
        if self.socio:
            oficina = '<a href="/oficina">Oficina</a>' if self.socio["rol"] == "admin" else ""
            menu = self.trozo("menu", oficina_html=oficina, nombre=self.socio["nombre"], id=self.socio["id"])
        aviso = self.sesion.pop("aviso", "")
        self.responder(estado, plantilla("base", titulo=titulo, menu_html=menu, aviso=aviso, cuerpo_html=cuerpo))

    def ir(self, destino: str, aviso: str = "") -> None:
        self.sesion["aviso"] = aviso
        self.responder(303, "", destino=destino)

    def abrir_sesion(self, socio: str = "") -> None:
        SESIONES.pop(self.llave, None)
        self.llave = self.sesion_nueva = secrets.token_urlsafe(24)
        self.sesion = SESIONES[self.llave] = {"csrf": secrets.token_urlsafe(24), "socio": socio}

    def atender(self) -> None:
        galleta = SimpleCookie(self.headers.get("Cookie", "")).get("sesion")
        self.llave, self.sesion_nueva = galleta.value if galleta else "", ""
        if self.llave not in SESIONES:
            self.abrir_sesion()
        self.sesion = SESIONES[self.llave]
        with closing(conectar()) as self.bd:
            self.socio = self.bd.execute("SELECT * FROM socios WHERE id = ?", (self.sesion["socio"],)).fetchone()
            try:
                self.despachar(urlsplit(self.path).path)
            except Rechazo as rechazo:
                self.pagina("No se ha podido completar", f"<p>{escape(str(rechazo))}</p>", rechazo.estado)
            except Exception:
                logger.exception("Error al atender %s", self.path)
                self.bd.rollback()
                self.pagina("Error interno", "<p>Inténtalo más tarde.</p>", 500)

    do_GET = do_POST = atender

    def despachar(self, ruta: str) -> None:
        if ruta == "/estilo.css":
            return self.responder(200, (RAIZ / "estatico" / "estilo.css").read_text(), "text/css")
        if ruta == "/favicon.ico":
            return self.responder(204, "")
        if self.command == "POST":
            largo = int(self.headers.get("Content-Length", 0))
            if not 0 <= largo <= 10_000:
                raise Rechazo(413, "El formulario es demasiado grande.")
            self.campos = dict(parse_qsl(self.rfile.read(largo).decode()))
            if not hmac.compare_digest(self.campos.get("csrf", "").encode(), self.sesion["csrf"].encode()):
                raise Rechazo(403, "El formulario ha caducado.")
        for metodo, patron, vista in RUTAS:
            if metodo == self.command and (partes := re.fullmatch(patron, ruta)):
                if not self.socio and ruta not in ("/entrar", "/precios"):
                    return self.ir("/entrar")
                return vista(self, *map(int, partes.groups()))
        raise Rechazo(404, "Esta página no existe.")

    def exigir_admin(self) -> None:
        if self.socio["rol"] != "admin":
            raise Rechazo(403, "Solo para el personal de la oficina.")

    def pendiente(self, numero: int) -> sqlite3.Row:
        entrega: sqlite3.Row | None = self.bd.execute("SELECT * FROM entregas WHERE id = ?", (numero,)).fetchone()
        if entrega is None:
            raise Rechazo(404, "Esa entrega no existe.")
        if entrega["socio_id"] != self.socio["id"] and self.socio["rol"] != "admin":
            raise Rechazo(403, "Esa entrega es de otro socio.")
        if entrega["centimos"] is not None:
            raise Rechazo(409, "Esa entrega ya está liquidada.")
        return entrega

    def acceso(self) -> None:
        self.pagina("Acceso de socios", self.trozo("entrar"))

    def entrar(self) -> None:
        socio = self.bd.execute("SELECT * FROM socios WHERE usuario = ?", (self.campos.get("usuario"),)).fetchone()
        if not socio or not coincide(self.campos.get("clave", ""), socio["clave"]):
            raise Rechazo(401, "Usuario o contraseña incorrectos.")
        self.abrir_sesion(str(socio["id"]))
        self.ir("/")

    def salir(self) -> None:
        self.abrir_sesion()
        self.ir("/entrar", "Sesión cerrada.")

    def precios(self) -> None:
        lista = "".join(f"<li>{v.title()}: {euros(p)} por kilo</li>" for v, p in PRECIOS.items())
        self.pagina("Precios de la campaña", f"<ul>{lista}</ul>")

    def inicio(self) -> None:
        filas = ""
        for e in self.bd.execute("SELECT * FROM entregas WHERE socio_id = ? ORDER BY fecha", (self.socio["id"],)):
            final = self.trozo("acciones", id=e["id"]) if e["centimos"] is None else euros(e["centimos"])
            filas += plantilla("fila", **dict(e), peso=cifra(e["kilos"]), final_html=final)
        self.pagina("Mis entregas", plantilla("tabla", filas_html=filas))

    def formulario(self, titulo: str, accion: str, valores: dict[str, str]) -> None:
        opciones = "".join(
            f'<option value="{v}"{" selected" * (v == valores["variedad"])}>{v.title()}</option>' for v in PRECIOS
        )
        self.pagina(titulo, self.trozo("entrega", accion=accion, opciones_html=opciones, **valores))

    def nueva(self) -> None:
        self.formulario("Nueva entrega", "/entregas", dict.fromkeys(("finca", "variedad", "kilos", "fecha"), ""))

    def crear(self) -> None:
        finca, variedad, kilos, fecha = leer_entrega(self.campos)
        self.bd.execute(
            "INSERT INTO entregas (socio_id, finca, variedad, kilos, fecha) VALUES (?, ?, ?, ?, ?)",
            (self.socio["id"], finca, variedad, kilos, fecha),
        )
        enviar(self.socio["correo"], "Resguardo de entrega", f"{finca}, {fecha}: {cifra(kilos)} kg de {variedad}.")
        self.ir("/", "Entrega registrada.")

    def editar(self, numero: int) -> None:
        e = self.pendiente(numero)
        self.formulario("Corregir entrega", f"/entregas/{numero}", {**dict(e), "kilos": cifra(e["kilos"])})

    def corregir(self, numero: int) -> None:
        entrega = self.pendiente(numero)
        self.bd.execute(
            "UPDATE entregas SET finca = ?, variedad = ?, kilos = ?, fecha = ? WHERE id = ?",
            (*leer_entrega(self.campos), entrega["id"]),
        )
        self.ir("/", "Entrega corregida.")

    def anular(self, numero: int) -> None:
        self.pendiente(numero)
        self.bd.execute("DELETE FROM entregas WHERE id = ?", (numero,))
        self.ir("/", "Entrega anulada.")

    def oficina(self) -> None:
        self.exigir_admin()
        filas = "".join(
            plantilla("fila", **dict(e), peso=cifra(e["kilos"]), final_html=self.trozo("liquidar", id=e["id"]))
            for e in self.bd.execute("SELECT * FROM entregas WHERE centimos IS NULL ORDER BY fecha")
        )
        self.pagina("Pendientes de liquidar", plantilla("tabla", filas_html=filas))

    def liquidar(self, numero: int) -> None:
        self.exigir_admin()
        entrega = self.pendiente(numero)
        centimos = round(entrega["kilos"] * PRECIOS[entrega["variedad"]])
        self.bd.execute("UPDATE entregas SET centimos = ? WHERE id = ?", (centimos, numero))
        titular = self.bd.execute("SELECT * FROM socios WHERE id = ?", (entrega["socio_id"],)).fetchone()
        enviar(titular["correo"], "Liquidación", f"Te abonamos {euros(centimos)} por {entrega['finca']}.")
        self.ir("/oficina", "Entrega liquidada.")

    def perfil(self) -> None:
        self.pagina("Mis datos", self.trozo("perfil", correo=self.socio["correo"], telefono=self.socio["telefono"]))

    def guardar_perfil(self) -> None:
        correo, telefono = self.campos.get("correo", "").strip(), self.campos.get("telefono", "").strip()
        if len(correo) > 100 or not re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", correo):
            raise Rechazo(400, "El correo no es válido.")
        if not re.fullmatch(r"[0-9]{9}", telefono):
            raise Rechazo(400, "El teléfono tiene nueve cifras.")
        self.bd.execute("UPDATE socios SET correo = ?, telefono = ? WHERE id = ?", (correo, telefono, self.socio["id"]))
        self.ir("/perfil", "Datos guardados.")

    def cambiar_clave(self) -> None:
        if not coincide(self.campos.get("actual", ""), self.socio["clave"]):
            raise Rechazo(403, "La contraseña actual no es correcta.")
        nueva = self.campos.get("nueva", "")
        if not 10 <= len(nueva) <= 128:
            raise Rechazo(400, "La contraseña tiene entre 10 y 128 caracteres.")
        self.bd.execute("UPDATE socios SET clave = ? WHERE id = ?", (cifrar(nueva), self.socio["id"]))
        self.ir("/perfil", "Contraseña cambiada.")


RUTAS = [
    ("GET", "/", Portal.inicio),
    ("GET", "/entrar", Portal.acceso),
    ("POST", "/entrar", Portal.entrar),
    ("POST", "/salir", Portal.salir),
    ("GET", "/precios", Portal.precios),
    ("GET", "/entregas/nueva", Portal.nueva),
    ("POST", "/entregas", Portal.crear),
    ("GET", r"/entregas/(\d+)", Portal.editar),
    ("POST", r"/entregas/(\d+)", Portal.corregir),
    ("POST", r"/entregas/(\d+)/anular", Portal.anular),
    ("GET", "/oficina", Portal.oficina),
    ("POST", r"/oficina/(\d+)/liquidar", Portal.liquidar),
    ("GET", "/perfil", Portal.perfil),
    ("POST", "/perfil", Portal.guardar_perfil),
    ("POST", "/perfil/clave", Portal.cambiar_clave),
]

if __name__ == "__main__":
    ThreadingHTTPServer((os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"])), Portal).serve_forever()

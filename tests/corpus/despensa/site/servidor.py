import json
import os
import re
import secrets
import smtplib
import traceback
from contextlib import closing
from email.message import EmailMessage
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import api
from datos import conectar

WEB = Path(__file__).with_name('web')
ESTATICOS = {'/': ('index.html', 'text/html'), '/app.js': ('app.js', 'text/javascript')}
SESIONES = {}


def enviar(para, asunto, texto):
    carta = EmailMessage()
    carta['From'], carta['To'], carta['Subject'] = 'pedidos@despensa.example', para, asunto
    carta.set_content(texto)
    with smtplib.SMTP(os.environ['SMTP_HOST'], int(os.environ['SMTP_PORT']), timeout=5) as smtp:
        smtp.send_message(carta)


class Manejador(BaseHTTPRequestHandler):
    def responder(self, codigo, cuerpo, tipo='application/json'):
        self.send_response(codigo)
        self.send_header('Content-Type', tipo + '; charset=utf-8')
        self.send_header('Content-Length', str(len(cuerpo)))
        if self.galleta:
            self.send_header('Set-Cookie', f'sesion={self.galleta}; Path=/; HttpOnly; SameSite=Strict')
        self.end_headers()
        self.wfile.write(cuerpo)

    def leer_json(self):
        crudo = self.rfile.read(int(self.headers.get('Content-Length', 0)))
        try:
            datos = json.loads(crudo or '{}')
        except ValueError:
            datos = None
        if not isinstance(datos, dict):
            raise api.Rechazo(400, 'Petición mal formada')
        return datos

    def despachar(self, camino):
        datos = self.leer_json()
        for metodo, patron, acceso, funcion in api.RUTAS:
            if metodo == self.command and (partes := re.fullmatch(patron, camino)):
                break
        else:
            raise api.Rechazo(404, 'Ruta desconocida')
        ficha = getattr(SimpleCookie(self.headers.get('Cookie', '')).get('sesion'), 'value', None)
        with closing(conectar()) as bd, bd:
            bd.execute('BEGIN' if metodo == 'GET' else 'BEGIN IMMEDIATE')
            yo = bd.execute('SELECT * FROM socios WHERE id = ?', (SESIONES.get(ficha),)).fetchone()
            if acceso != 'libre' and not yo:
                raise api.Rechazo(401, 'Inicia sesión')
            if acceso == 'gestor' and not yo['gestor']:
                raise api.Rechazo(403, 'Solo para gestores')
            c = SimpleNamespace(bd=bd, yo=yo, datos=datos, correos=[], entra=None, sale=False)
            resultado = funcion(c, *map(int, partes.groups()))
        if c.sale:
            SESIONES.pop(ficha, None)
        if c.entra:
            self.galleta = secrets.token_urlsafe(24)
            SESIONES[self.galleta] = c.entra
        for correo in c.correos:
            enviar(*correo)
        return resultado

    def atender(self):
        self.galleta, camino = None, self.path.split('?')[0]
        if self.command == 'GET' and camino in ESTATICOS:
            nombre, tipo = ESTATICOS[camino]
            return self.responder(200, (WEB / nombre).read_bytes(), tipo)
        try:
            codigo, resultado = 200, self.despachar(camino)
        except api.Rechazo as rechazo:
            codigo, resultado = rechazo.args[0], {'error': rechazo.args[1]}
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            codigo, resultado = 500, {'error': 'Error interno'}
        self.responder(codigo, json.dumps(resultado, ensure_ascii=False).encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = atender


ThreadingHTTPServer((os.environ.get('HOST', '127.0.0.1'), int(os.environ.get('PORT', 8000))), Manejador).serve_forever()  # noqa: PLW1508

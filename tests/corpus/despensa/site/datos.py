"""Base de datos del grupo de consumo La Despensa."""
import hashlib
import secrets
import sqlite3
from pathlib import Path

RUTA = Path(__file__).with_name('despensa.db')


def conectar():
    bd = sqlite3.connect(RUTA, timeout=5)
    bd.row_factory = lambda cursor, fila: {c[0]: v for c, v in zip(cursor.description, fila)}
    return bd


def resumen(clave, sal):
    return hashlib.pbkdf2_hmac('sha256', clave.encode(), sal.encode(), 5000).hex()


if __name__ == '__main__':
    RUTA.unlink(missing_ok=True)
    with conectar() as bd:
        bd.executescript('''
        CREATE TABLE socios (id INTEGER PRIMARY KEY, usuario TEXT UNIQUE, nombre TEXT, correo TEXT, sal TEXT, clave TEXT,
          gestor INTEGER NOT NULL, saldo INTEGER NOT NULL, direccion TEXT NOT NULL, alergias TEXT NOT NULL);
        CREATE TABLE productos (id INTEGER PRIMARY KEY, nombre TEXT, precio INTEGER NOT NULL, existencias INTEGER NOT NULL);
        CREATE TABLE pedidos (id INTEGER PRIMARY KEY, socio_id INTEGER NOT NULL REFERENCES socios,
          producto_id INTEGER NOT NULL REFERENCES productos, cantidad INTEGER NOT NULL, importe INTEGER NOT NULL,
          estado TEXT NOT NULL DEFAULT 'pendiente');
        CREATE TABLE recargas (id INTEGER PRIMARY KEY, socio_id INTEGER NOT NULL REFERENCES socios, importe INTEGER NOT NULL,
          gestor_id INTEGER NOT NULL REFERENCES socios);
        INSERT INTO productos VALUES (1, 'Aceite de oliva', 980, 12), (2, 'Lentejas pardinas', 310, 30),
          (3, 'Miel de brezo', 750, 4), (4, 'Queso de cabra', 640, 9);
        INSERT INTO pedidos VALUES (1, 1, 2, 2, 620, 'entregado'), (2, 2, 1, 1, 980, 'entregado'), (3, 3, 4, 1, 600, 'pendiente'),
          (4, 1, 4, 2, 1200, 'pendiente'), (5, 2, 3, 1, 750, 'pendiente'), (6, 2, 2, 3, 930, 'pendiente');
        INSERT INTO recargas VALUES (1, 1, 6000, 4), (2, 2, 4000, 4), (3, 3, 2500, 4);
        ''')
        for usuario, nombre, clave, *resto in [
            ('lucia', 'Lucía Ferrer', 'azafran-22', 0, 4180, 'Calle Mayor 14, 2.º B', 'Frutos secos'),
            ('mateo', 'Mateo Ibáñez', 'pimenton-37', 0, 1340, 'Plaza del Olmo 3', ''),
            ('nuria', 'Nuria Campos', 'romero-58', 0, 1900, 'Camino del Río 21', 'Gluten'),
            ('teresa', 'Teresa Gil', 'almacen-90', 1, 0, 'Calle del Horno 5', ''),
        ]:
            sal = secrets.token_hex(8)
            bd.execute('INSERT INTO socios VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
                       (usuario, nombre, f'{usuario}@despensa.example', sal, resumen(clave, sal), *resto))

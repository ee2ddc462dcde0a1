"""Rutas de la API. Todos los importes van en céntimos."""
from datos import resumen

RECARGA_MAXIMA = 20000
PEDIDOS = '''SELECT p.*, pr.nombre AS producto, s.nombre AS socio, s.correo, s.direccion, s.alergias FROM pedidos p
             JOIN productos pr ON pr.id = p.producto_id JOIN socios s ON s.id = p.socio_id'''


class Rechazo(Exception):
    """Código HTTP y mensaje."""


def entero(c, campo, minimo, maximo, mensaje):
    valor = c.datos.get(campo)
    if type(valor) is not int or not minimo <= valor <= maximo:
        raise Rechazo(422, mensaje)
    return valor


def uno(c, sql, *valores):
    fila = c.bd.execute(sql, valores).fetchone()
    if not fila:
        raise Rechazo(404, 'No encontrado')
    return fila


def entrar(c):
    socio = c.bd.execute('SELECT * FROM socios WHERE usuario = ?', (str(c.datos.get('usuario')),)).fetchone()
    if not socio or resumen(str(c.datos.get('clave')), socio['sal']) != socio['clave']:
        raise Rechazo(401, 'Usuario o contraseña incorrectos')
    c.entra = socio['id']
    return {}


def salir(c):
    c.sale = True
    return {}


def quien(c):
    return c.yo and {k: c.yo[k] for k in ('id', 'nombre', 'gestor', 'saldo', 'direccion', 'alergias')}


def guardar_datos(c):
    direccion, alergias = (str(c.datos.get(k) or '').strip() for k in ('direccion', 'alergias'))
    if not direccion:
        raise Rechazo(422, 'Falta la dirección')
    c.bd.execute('UPDATE socios SET direccion = ?, alergias = ? WHERE id = ?', (direccion, alergias, c.yo['id']))
    return {}


def productos(c):
    return c.bd.execute('SELECT * FROM productos ORDER BY nombre').fetchall()


def cambiar_precio(c, producto_id):
    uno(c, 'SELECT id FROM productos WHERE id = ?', producto_id)
    precio = entero(c, 'precio', 1, 99999, 'Precio no válido')
    c.bd.execute('UPDATE productos SET precio = ? WHERE id = ?', (precio, producto_id))
    return {}


def pedir(c, producto_id):
    producto = uno(c, 'SELECT * FROM productos WHERE id = ?', producto_id)
    cantidad = entero(c, 'cantidad', 1, producto['existencias'], 'Cantidad no disponible')
    importe = cantidad * producto['precio']
    if importe > c.yo['saldo']:
        raise Rechazo(422, 'Saldo insuficiente')
    c.bd.execute('INSERT INTO pedidos (socio_id, producto_id, cantidad, importe) VALUES (?, ?, ?, ?)',
                 (c.yo['id'], producto_id, cantidad, importe))
    c.bd.execute('UPDATE productos SET existencias = existencias - ? WHERE id = ?', (cantidad, producto_id))
    c.bd.execute('UPDATE socios SET saldo = saldo - ? WHERE id = ?', (importe, c.yo['id']))
    c.correos.append((c.yo['correo'], 'Pedido recibido', f"{cantidad} x {producto['nombre']}: {importe / 100:.2f} EUR"))
    return {}


def mis_pedidos(c):
    return c.bd.execute(PEDIDOS + ' WHERE p.socio_id = ? ORDER BY p.id DESC', (c.yo['id'],)).fetchall()


def anular(c, pedido_id):
    pedido = uno(c, 'SELECT * FROM pedidos WHERE id = ? AND socio_id = ?', pedido_id, c.yo['id'])
    if pedido['estado'] != 'pendiente':
        raise Rechazo(409, 'Ya no se puede anular')
    c.bd.execute("UPDATE pedidos SET estado = 'anulado' WHERE id = ?", (pedido_id,))
    c.bd.execute('UPDATE productos SET existencias = existencias + ? WHERE id = ?', (pedido['cantidad'], pedido['producto_id']))
    c.bd.execute('UPDATE socios SET saldo = saldo + ? WHERE id = ?', (pedido['importe'], c.yo['id']))
    return {}


def reparto(c):
    return c.bd.execute(PEDIDOS + " WHERE p.estado = 'pendiente' ORDER BY p.id").fetchall()


def entregar(c, pedido_id):
    pedido = uno(c, PEDIDOS + " WHERE p.id = ? AND p.estado = 'pendiente'", pedido_id)
    c.bd.execute("UPDATE pedidos SET estado = 'entregado' WHERE id = ?", (pedido_id,))
    c.correos.append((pedido['correo'], 'Pedido entregado', f"Hemos dejado {pedido['producto']} en {pedido['direccion']}."))
    return {}


def socios(c):
    return c.bd.execute('SELECT id, nombre, saldo FROM socios ORDER BY nombre').fetchall()


def recargar(c, socio_id):
    socio = uno(c, 'SELECT * FROM socios WHERE id = ?', socio_id)
    importe = entero(c, 'importe', 1, RECARGA_MAXIMA, 'La recarga va de 0,01 a 200 euros')
    c.bd.execute('INSERT INTO recargas (socio_id, importe, gestor_id) VALUES (?, ?, ?)', (socio_id, importe, c.yo['id']))
    c.bd.execute('UPDATE socios SET saldo = saldo + ? WHERE id = ?', (importe, socio_id))
    c.correos.append((socio['correo'], 'Saldo recargado', f'Hemos sumado {importe / 100:.2f} EUR a tu saldo.'))
    return {}


RUTAS = [
    ('POST', '/api/sesion', 'libre', entrar),
    ('DELETE', '/api/sesion', 'socio', salir),
    ('GET', '/api/yo', 'libre', quien),
    ('PUT', '/api/yo', 'socio', guardar_datos),
    ('GET', '/api/productos', 'socio', productos),
    ('PATCH', r'/api/productos/(\d+)', 'gestor', cambiar_precio),
    ('POST', r'/api/productos/(\d+)/pedidos', 'socio', pedir),
    ('GET', '/api/pedidos', 'socio', mis_pedidos),
    ('POST', r'/api/pedidos/(\d+)/anular', 'socio', anular),
    ('GET', '/api/reparto', 'gestor', reparto),
    ('POST', r'/api/pedidos/(\d+)/entregar', 'gestor', entregar),
    ('GET', '/api/socios', 'gestor', socios),
    ('POST', r'/api/socios/(\d+)/recargas', 'gestor', recargar),
]

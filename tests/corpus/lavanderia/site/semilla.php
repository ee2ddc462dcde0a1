<?php
// Crea los ficheros de datos/ con los clientes y pedidos de ejemplo.
require __DIR__ . '/src/almacen.php';

function con_ids(array $campos, array $filas, int $desde = 1): array
{
    return array_map(fn($fila, $i) => ['id' => $desde + $i] + array_combine($campos, $fila), $filas, array_keys($filas));
}

$clave = fn($texto) => password_hash($texto, PASSWORD_BCRYPT, ['cost' => 4]);
$ropa = fn($camisa, $pantalon, $edredon) => compact('camisa', 'pantalon', 'edredon');
is_dir(DATOS) || mkdir(DATOS);
guardar('usuarios', con_ids(['correo', 'clave', 'nombre', 'telefono', 'direccion', 'avisos', 'rol'], [
    ['carmen@laespuma.example', $clave('almidon-77'), 'Carmen Vidal', '963000111', 'Calle Cuba 12', true, 'mostrador'],
    ['lucia@correo.example', $clave('lavanda-21'), 'Lucía Ferrer', '611222333', 'Calle Sueca 8, 3.º B', true, 'cliente'],
    ['andres@correo.example', $clave('pinzas-48'), 'Andrés Molina', '622333444', 'Avenida del Puerto 41', true, 'cliente'],
    ['nuria@correo.example', $clave('percha-05'), 'Nuria Soler', '633444555', 'Plaza Redonda 2', false, 'cliente'],
]));
guardar('tarifas', con_ids(['prenda', 'nombre', 'centimos'], [
    ['camisa', 'Camisas', 320], ['pantalon', 'Pantalones', 450], ['edredon', 'Edredones', 1600],
]));
guardar('pedidos', con_ids(['cliente', 'servicio', 'prendas', 'recogida', 'franja', 'urgente', 'notas', 'total', 'estado'], [
    [2, 'lavado', $ropa(4, 0, 0), '2026-11-03', 'manana', false, '', 1280, 'entregado'],
    [3, 'tintoreria', $ropa(0, 2, 0), '2026-11-10', 'tarde', false, 'Lana fría', 1350, 'entregado'],
    [4, 'lavado', $ropa(0, 0, 1), '2026-12-01', 'manana', false, 'Portero: 2B', 1600, 'entregado'],
    [2, 'lavado', $ropa(0, 1, 1), '2026-12-18', 'tarde', false, 'Sin suavizante', 2050, 'lavando'],
    [3, 'planchado', $ropa(5, 0, 0), '2026-12-21', 'manana', true, '', 1700, 'lavando'],
    [2, 'planchado', $ropa(2, 0, 0), '2031-02-10', 'manana', false, '', 480, 'pendiente'],
    [3, 'lavado', $ropa(3, 1, 0), '2031-02-11', 'tarde', false, 'Llamar antes', 1410, 'pendiente'],
    [3, 'lavado', $ropa(0, 0, 2), '2031-02-18', 'manana', false, '', 3200, 'pendiente'],
    [4, 'lavado', $ropa(1, 1, 0), '2026-12-22', 'tarde', false, '', 770, 'lavando'],
], 101));
guardar('incidencias', con_ids(['pedido', 'motivo', 'detalle'], [[101, 'falta', 'Faltaba un botón del puño.']]));

<?php
const MAX_POR_PRENDA = 20;
const RECARGO_URGENTE = 500;
const PORCENTAJE = ['lavado' => 100, 'planchado' => 75, 'tintoreria' => 150];

function pedido_propio(int $id): array
{
    $yo = exigir_sesion();
    $pedido = buscar('pedidos', $id);
    if (!$pedido || ($pedido['cliente'] !== $yo['id'] && $yo['rol'] !== 'mostrador')) {
        abortar(404, 'No encontramos ese pedido.');
    }
    return $pedido;
}

function lista_pedidos(): never
{
    $yo = exigir_sesion();
    $filtro = is_string($_GET['estado'] ?? null) ? $_GET['estado'] : '';
    $pedidos = donde('pedidos', 'cliente', $yo['id']);
    if ($filtro !== '') {
        $pedidos = array_filter($pedidos, fn($p) => $p['estado'] === $filtro);
    }
    mostrar('pedidos', 'Mis pedidos', ['pedidos' => array_reverse($pedidos), 'filtro' => $filtro]);
}

function nuevo_pedido(bool $enviado): never
{
    $yo = exigir_sesion();
    $tarifas = leer('tarifas');
    $formulario = fn(?string $error = null) => mostrar('nuevo', 'Pedir una recogida', ['tarifas' => $tarifas], $error);
    if (!$enviado) {
        $formulario();
    }
    $prendas = [];
    $base = 0;
    foreach ($tarifas as $tarifa) {
        $cantidad = campo($tarifa['prenda']) ?: '0';
        if (!ctype_digit($cantidad) || $cantidad > MAX_POR_PRENDA) {
            $formulario('Admitimos hasta ' . MAX_POR_PRENDA . ' prendas de cada tipo.');
        }
        $prendas[$tarifa['prenda']] = (int) $cantidad;
        $base += $cantidad * $tarifa['centimos'];
    }
    if (array_sum($prendas) === 0) {
        $formulario('Añade al menos una prenda.');
    }
    $servicio = campo('servicio');
    $franja = campo('franja');
    if (!isset(SERVICIOS[$servicio], FRANJAS[$franja])) {
        $formulario('Elige el servicio y la franja.');
    }
    $recogida = campo('recogida');
    $dia = DateTime::createFromFormat('!Y-m-d', $recogida);
    if (!$dia || $dia->format('Y-m-d') !== $recogida || $recogida <= date('Y-m-d')) {
        $formulario('Elige un día de recogida a partir de mañana.');
    }
    if ($dia->format('N') === '7') {
        $formulario('Los domingos no recogemos.');
    }
    $urgente = campo('urgente') === 'si';
    $total = (int) round($base * PORCENTAJE[$servicio] / 100) + ($urgente ? RECARGO_URGENTE : 0);
    $id = insertar('pedidos', [
        'cliente' => $yo['id'], 'servicio' => $servicio, 'prendas' => $prendas, 'recogida' => $recogida,
        'franja' => $franja, 'urgente' => $urgente, 'notas' => campo('notas'), 'total' => $total, 'estado' => 'pendiente',
    ]);
    enviar_correo($yo['correo'], "Pedido $id recibido", "Pasaremos el $recogida por {$yo['direccion']}.\nTotal: " . euros($total));
    redirigir("/pedidos/$id", 'Recogida solicitada.');
}

function ver_pedido(int $id): never
{
    $pedido = pedido_propio($id);
    mostrar('pedido', "Pedido $id", ['pedido' => $pedido, 'tarifas' => leer('tarifas'), 'incidencias' => donde('incidencias', 'pedido', $id)]);
}

function anular_pedido(int $id): never
{
    $pedido = pedido_propio($id);
    if ($pedido['estado'] !== 'pendiente') {
        abortar(409, 'Este pedido ya no se puede anular.');
    }
    actualizar('pedidos', $id, ['estado' => 'anulado']);
    enviar_correo(CORREO_TIENDA, "Pedido $id anulado", "Ya no hay que pasar el {$pedido['recogida']}.");
    redirigir('/pedidos', "Pedido $id anulado.");
}

function incidencia(int $id, bool $enviado): never
{
    $pedido = pedido_propio($id);
    if ($pedido['estado'] !== 'entregado') {
        abortar(409, 'Solo se puede reclamar un pedido entregado.');
    }
    if (!$enviado) {
        mostrar('incidencia', 'Comunicar una incidencia', compact('pedido'));
    }
    $motivo = campo('motivo');
    $detalle = campo('detalle');
    if (!isset(MOTIVOS[$motivo]) || $detalle === '') {
        mostrar('incidencia', 'Comunicar una incidencia', compact('pedido'), 'Elige un motivo y cuéntanos qué ha pasado.');
    }
    insertar('incidencias', ['pedido' => $id, 'motivo' => $motivo, 'detalle' => $detalle]);
    enviar_correo(CORREO_TIENDA, "Incidencia en el pedido $id", MOTIVOS[$motivo] . "\n$detalle");
    redirigir("/pedidos/$id", 'Hemos recibido tu incidencia.');
}

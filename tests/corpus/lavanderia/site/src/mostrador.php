<?php
function mostrador(): never
{
    exigir_mostrador();
    $pedidos = array_filter(leer('pedidos'), fn($p) => isset(SIGUIENTE[$p['estado']]));
    mostrar('mostrador', 'Pedidos en curso', ['pedidos' => $pedidos, 'clientes' => array_column(leer('usuarios'), null, 'id')]);
}

function avanzar_pedido(int $id): never
{
    exigir_mostrador();
    $pedido = buscar('pedidos', $id) ?? abortar(404, 'No encontramos ese pedido.');
    $estado = campo('estado');
    if ($estado !== (SIGUIENTE[$pedido['estado']] ?? null)) {
        abortar(409, 'El pedido ya ha cambiado de estado.');
    }
    $cliente = buscar('usuarios', $pedido['cliente']);
    if ($estado === 'listo' && $cliente['avisos']) {
        enviar_correo($cliente['correo'], "Tu pedido $id está listo", "Hola, {$cliente['nombre']}:\nTu ropa está lista. Son " . euros($pedido['total']) . '.');
    }
    actualizar('pedidos', $id, ['estado' => $estado]);
    redirigir('/mostrador', "El pedido $id pasa a " . ESTADOS[$estado] . '.');
}

function a_centimos(string $texto): ?int
{
    $texto = str_replace(',', '.', $texto);
    if (!preg_match('/^\d{1,3}(\.\d{1,2})?$/', $texto)) {
        return null;
    }
    return (int) round($texto * 100);
}

function tarifas(bool $enviado): never
{
    exigir_mostrador();
    $tarifas = leer('tarifas');
    if (!$enviado) {
        mostrar('tarifas', 'Tarifas', compact('tarifas'));
    }
    $tarifa = buscar('tarifas', (int) campo('tarifa')) ?? abortar(404, 'Esa tarifa no existe.');
    $centimos = a_centimos(campo('precio'));
    if ($centimos === null || $centimos < 50) {
        mostrar('tarifas', 'Tarifas', compact('tarifas'), 'El precio debe estar entre 0,50 y 999,99 euros.');
    }
    actualizar('tarifas', $tarifa['id'], ['centimos' => $centimos]);
    redirigir('/tarifas', 'Tarifa actualizada.');
}

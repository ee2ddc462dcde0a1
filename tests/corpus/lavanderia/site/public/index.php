<?php
$ruta = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH) ?: '/';
if ($ruta === '/estilo.css') {
    return false;
}
ini_set('display_errors', '0');
date_default_timezone_set('Europe/Madrid');
foreach (['almacen', 'correo', 'web', 'cuenta', 'pedidos', 'mostrador'] as $modulo) {
    require __DIR__ . "/../src/$modulo.php";
}

session_start(['name' => 'espuma', 'save_path' => sys_get_temp_dir(), 'cookie_httponly' => true, 'cookie_samesite' => 'Lax', 'use_strict_mode' => true]);
$_SESSION['token'] ??= bin2hex(random_bytes(16));
header("Content-Security-Policy: default-src 'self'; frame-ancestors 'none'");
header('X-Content-Type-Options: nosniff');

$post = $_SERVER['REQUEST_METHOD'] === 'POST';
if ($post && !hash_equals($_SESSION['token'], campo('token'))) {
    abortar(403, 'El formulario ha caducado. Vuelve a cargar la página.');
}

$id = preg_match('#/(\d{1,9})(/|$)#', $ruta, $partes) ? (int) $partes[1] : 0;
$patron = preg_replace('#/\d{1,9}(?=/|$)#', '/{id}', $ruta);
match (true) {
    $patron === '/' => redirigir('/pedidos'),
    $patron === '/entrar' => entrar($post),
    $patron === '/salir' && $post => salir(),
    $patron === '/perfil' => perfil($post),
    $patron === '/pedidos' => lista_pedidos(),
    $patron === '/pedidos/nuevo' => nuevo_pedido($post),
    $patron === '/pedidos/{id}' => ver_pedido($id),
    $patron === '/pedidos/{id}/anular' && $post => anular_pedido($id),
    $patron === '/pedidos/{id}/incidencia' => incidencia($id, $post),
    $patron === '/mostrador' => mostrador(),
    $patron === '/mostrador/{id}' && $post => avanzar_pedido($id),
    $patron === '/tarifas' => tarifas($post),
    default => abortar(404, 'Esta página no existe.'),
};

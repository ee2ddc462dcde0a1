<?php
function entrar(bool $enviado): never
{
    if (!$enviado) {
        mostrar('entrar', 'Entrar');
    }
    $cuenta = donde('usuarios', 'correo', strtolower(campo('correo')))[0] ?? null;
    if (!$cuenta || !password_verify(campo('clave'), $cuenta['clave'])) {
        mostrar('entrar', 'Entrar', [], 'El correo o la contraseña no son correctos.');
    }
    session_regenerate_id(true);
    $_SESSION['usuario'] = $cuenta['id'];
    redirigir($cuenta['rol'] === 'mostrador' ? '/mostrador' : '/pedidos');
}

function salir(): never
{
    unset($_SESSION['usuario']);
    session_regenerate_id(true);
    redirigir('/entrar', 'Hasta pronto.');
}

function perfil(bool $enviado): never
{
    $yo = exigir_sesion();
    if (!$enviado) {
        mostrar('perfil', 'Mis datos', ['ficha' => $yo]);
    }
    $ficha = [
        'nombre' => campo('nombre'),
        'telefono' => str_replace(' ', '', campo('telefono')),
        'direccion' => campo('direccion'),
        'avisos' => campo('avisos') === 'si',
    ];
    if ($ficha['nombre'] === '' || $ficha['direccion'] === '') {
        mostrar('perfil', 'Mis datos', compact('ficha'), 'Necesitamos tu nombre y tu dirección.');
    }
    if (!preg_match('/^[6-9]\d{8}$/', $ficha['telefono'])) {
        mostrar('perfil', 'Mis datos', compact('ficha'), 'El teléfono debe tener nueve cifras.');
    }
    actualizar('usuarios', $yo['id'], $ficha);
    redirigir('/perfil', 'Datos guardados.');
}

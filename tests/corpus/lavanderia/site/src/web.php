<?php
const SERVICIOS = ['lavado' => 'Lavado y doblado', 'planchado' => 'Solo plancha', 'tintoreria' => 'Tintorería'];
const FRANJAS = ['manana' => 'Por la mañana', 'tarde' => 'Por la tarde'];
const ESTADOS = ['pendiente' => 'Pendiente', 'lavando' => 'En lavado', 'listo' => 'Listo', 'entregado' => 'Entregado', 'anulado' => 'Anulado'];
const MOTIVOS = ['mancha' => 'Sigue manchada', 'rotura' => 'Prenda dañada', 'falta' => 'Falta algo'];
const SIGUIENTE = ['pendiente' => 'lavando', 'lavando' => 'listo', 'listo' => 'entregado'];

function e(mixed $texto): string
{
    return htmlspecialchars((string) $texto, ENT_QUOTES);
}

function euros(int $centimos): string
{
    return number_format($centimos / 100, 2, ',', '.') . ' €';
}

function campo(string $nombre): string
{
    return is_string($_POST[$nombre] ?? null) ? trim($_POST[$nombre]) : '';
}

function opciones(array $lista, string $elegida): string
{
    $html = '';
    foreach ($lista as $valor => $texto) {
        $html .= '<option value="' . e($valor) . '"' . ($valor === $elegida ? ' selected' : '') . '>' . e($texto) . '</option>';
    }
    return $html;
}

function campo_token(): string
{
    return '<input type="hidden" name="token" value="' . e($_SESSION['token']) . '">';
}

function usuario(): ?array
{
    return buscar('usuarios', $_SESSION['usuario'] ?? 0);
}

function exigir_sesion(): array
{
    return usuario() ?? redirigir('/entrar');
}

function exigir_mostrador(): void
{
    if (exigir_sesion()['rol'] !== 'mostrador') {
        abortar(403, 'Esta página es solo para el personal.');
    }
}

function mostrar(string $vista, string $titulo, array $datos = [], ?string $error = null): never
{
    if ($error !== null && http_response_code() === 200) {
        http_response_code(422);
    }
    $yo = usuario();
    $aviso = $_SESSION['aviso'] ?? null;
    unset($_SESSION['aviso']);
    extract($datos);
    require __DIR__ . '/../vistas/marco.php';
    exit;
}

function abortar(int $codigo, string $motivo): never
{
    http_response_code($codigo);
    mostrar('error', 'No ha podido ser', [], $motivo);
}

function redirigir(string $ruta, ?string $aviso = null): never
{
    $_SESSION['aviso'] = $aviso;
    header("Location: $ruta", true, 303);
    exit;
}

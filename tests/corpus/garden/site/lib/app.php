<?php
const DATA_FILE = __DIR__ . '/../data/garden.json';
const BEDS = ['North bed', 'South bed', 'Greenhouse', 'Pots'];

session_start(['cookie_httponly' => true, 'cookie_samesite' => 'Lax']);
$_SESSION['csrf'] ??= bin2hex(random_bytes(16));
$db = json_decode(file_get_contents(DATA_FILE), true);

function save(array $db): void
{
    file_put_contents(DATA_FILE, json_encode($db, JSON_PRETTY_PRINT), LOCK_EX);
}

function e(string $text): string
{
    return htmlspecialchars($text, ENT_QUOTES);
}

function posted(string $key): string
{
    return is_string($_POST[$key] ?? null) ? trim($_POST[$key]) : '';
}

function redirect(string $to, ?string $flash = null): never
{
    if ($flash !== null) {
        $_SESSION['flash'] = $flash;
    }
    header("Location: $to", true, 303);
    exit;
}

function fail(int $status, string $title): never
{
    http_response_code($status);
    require __DIR__ . '/header.php';
    require __DIR__ . '/footer.php';
    exit;
}

function csrf_field(): string
{
    return '<input type="hidden" name="csrf" value="' . e($_SESSION['csrf']) . '">';
}

function require_post(): void
{
    if ($_SERVER['REQUEST_METHOD'] !== 'POST') {
        fail(405, 'Method not allowed');
    }
    if (!hash_equals($_SESSION['csrf'], posted('csrf'))) {
        fail(403, 'This form has expired');
    }
}

function require_login(): string
{
    return $_SESSION['user'] ?? redirect('/login.php', 'Please log in first.');
}

function own_plant(array $db, int $id): array
{
    $user = require_login();
    $plant = $db['plants'][$id] ?? null;
    if ($plant === null || $plant['owner'] !== $user) {
        fail(404, 'No such plant');
    }
    return $plant;
}

<?php

declare(strict_types=1);

require __DIR__ . '/../src/basis.php';
require __DIR__ . '/../src/acties.php';

const ROUTES = [
    ['GET', '/', 'begin', 'iedereen'],
    ['GET', '/ranglijst', 'ranglijst', 'iedereen'],
    ['POST', '/inloggen', 'inloggen', 'iedereen'],
    ['POST', '/uitloggen', 'uitloggen', 'lid'],
    ['GET', '/vangsten/nieuw', 'nieuwe_vangst', 'lid'],
    ['POST', '/vangsten', 'meld_vangst', 'lid'],
    ['GET', '/vangsten/(\d+)', 'bewerk_vangst', 'lid'],
    ['POST', '/vangsten/(\d+)', 'wijzig_vangst', 'lid'],
    ['POST', '/vangsten/(\d+)/wissen', 'wis_vangst', 'lid'],
    ['GET', '/dagpas', 'dagpas', 'lid'],
    ['POST', '/dagpas', 'vraag_dagpas', 'lid'],
    ['GET', '/account', 'account', 'lid'],
    ['POST', '/account', 'wijzig_wachtwoord', 'lid'],
    ['GET', '/keuring', 'keuring', 'bestuur'],
    ['POST', '/keuring/(\d+)', 'erken', 'bestuur'],
];

function handel_af(string $methode, string $pad): void
{
    foreach (ROUTES as [$werkwoord, $patroon, $actie, $toegang]) {
        if ($werkwoord !== $methode || !preg_match("#^$patroon$#", $pad, $delen)) {
            continue;
        }
        if ($toegang !== 'iedereen' && ik() === null) {
            ga_naar('/', 'Log eerst in.');
            return;
        }
        if ($toegang === 'bestuur' && !ik()['bestuur']) {
            throw new Weigering('Alleen voor het bestuur.', 403);
        }
        if ($methode === 'POST' && !hash_equals($_SESSION['token'], veld('token'))) {
            throw new Weigering('Het formulier is verlopen.', 403);
        }
        $actie(...array_map('intval', array_slice($delen, 1)));
        return;
    }
    throw new Weigering('Pagina niet gevonden.', 404);
}

$pad = (string) parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if ($pad === '/favicon.ico') {
    http_response_code(204);
    return;
}

header("Content-Security-Policy: default-src 'self'; form-action 'self'");
header('X-Frame-Options: DENY');
header('X-Content-Type-Options: nosniff');
session_start([
    'save_path' => MAP . '/data/sessies',
    'use_strict_mode' => true,
    'cookie_httponly' => true,
    'cookie_samesite' => 'Lax',
]);
$_SESSION['token'] ??= bin2hex(random_bytes(16));

try {
    handel_af($_SERVER['REQUEST_METHOD'], $pad);
} catch (Weigering $fout) {
    http_response_code($fout->getCode());
    toon('fout', 'Dat lukt niet', ['tekst' => $fout->getMessage()]);
} catch (Throwable $fout) {
    error_log((string) $fout);
    http_response_code(500);
    toon('fout', 'Dat lukt niet', ['tekst' => 'Er ging iets mis.']);
}

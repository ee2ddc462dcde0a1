<?php
const DATI = __DIR__ . '/dati';
const GIORNI = ['venerdì', 'sabato', 'domenica'];
const MAX_PEZZI = 12;

session_save_path(DATI . '/sessioni');
session_start(['cookie_httponly' => true, 'cookie_samesite' => 'Lax', 'use_strict_mode' => true]);
$_SESSION['gettone'] ??= bin2hex(random_bytes(16));
header("Content-Security-Policy: default-src 'self'; frame-ancestors 'none'");
header('X-Content-Type-Options: nosniff');

// Una richiesta alla volta sui file dei dati.
$lucchetto = fopen(DATI . '/lucchetto', 'c');
flock($lucchetto, LOCK_EX);

function leggi(string $nome): array
{
    return json_decode(file_get_contents(DATI . "/$nome.json"), true);
}

function scrivi(string $nome, array $righe): void
{
    $testo = json_encode($righe, JSON_PRETTY_PRINT | JSON_UNESCAPED_UNICODE | JSON_THROW_ON_ERROR);
    file_put_contents(DATI . "/$nome.json", $testo);
}

function h(string|int $testo): string
{
    return htmlspecialchars((string) $testo, ENT_QUOTES);
}

function euro(int $centesimi): string
{
    return number_format($centesimi / 100, 2, ',', '.') . ' €';
}

function campo(string $nome): string
{
    return is_string($_POST[$nome] ?? null) ? trim($_POST[$nome]) : '';
}

function gettone(): string
{
    return '<input type="hidden" name="gettone" value="' . h($_SESSION['gettone']) . '">';
}

function utente(): ?array
{
    return leggi('utenti')[$_SESSION['utente'] ?? 0] ?? null;
}

function mostra(string $vista, string $titolo, array $variabili = []): never
{
    extract($variabili);
    $io = utente();
    $avviso = $_SESSION['avviso'] ?? '';
    unset($_SESSION['avviso']);
    require __DIR__ . '/viste/pagina.php';
    exit;
}

function rifiuta(int $codice, string $motivo): never
{
    http_response_code($codice);
    mostra('errore', 'Qualcosa non va', ['motivo' => $motivo]);
}

function vai(string $indirizzo, string $avviso = ''): never
{
    $_SESSION['avviso'] = $avviso;
    header("Location: $indirizzo", true, 303);
    exit;
}

function richiedi_accesso(): array
{
    return utente() ?? vai('/accedi.php');
}

function richiedi_banco(): void
{
    if (!richiedi_accesso()['banco']) {
        rifiuta(403, 'Pagina riservata al personale.');
    }
}

function inviato(): bool
{
    if ($_SERVER['REQUEST_METHOD'] !== 'POST') {
        return false;
    }
    if (!hash_equals($_SESSION['gettone'], campo('gettone'))) {
        rifiuta(403, 'Il modulo è scaduto. Ricarica la pagina.');
    }
    return true;
}

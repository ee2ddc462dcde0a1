<?php

declare(strict_types=1);

const MAP = __DIR__ . '/..';
const SOORTEN = ['baars' => 'Baars', 'brasem' => 'Brasem', 'karper' => 'Karper', 'snoek' => 'Snoek'];
const PASPRIJS_CENT = 450;

final class Weigering extends RuntimeException
{
}

function lees(string $naam): array
{
    return json_decode(file_get_contents(MAP . "/data/$naam.json"), true, flags: JSON_THROW_ON_ERROR);
}

function bewaar(string $naam, array $rijen): void
{
    $json = json_encode((object) $rijen, JSON_PRETTY_PRINT | JSON_THROW_ON_ERROR);
    file_put_contents(MAP . "/data/$naam.json", $json, LOCK_EX);
}

function voeg_toe(string $naam, array $rij): void
{
    $rijen = lees($naam);
    $id = max([0, ...array_keys($rijen)]) + 1;
    $rijen[$id] = ['id' => $id] + $rij;
    bewaar($naam, $rijen);
}

function verstuur(string $aan, string $onderwerp, string $tekst): void
{
    $kop = "From: club@rietvoorn.example\r\nTo: $aan\r\nSubject: $onderwerp\r\nContent-Type: text/plain; charset=utf-8";
    file_put_contents(MAP . '/post/' . bin2hex(random_bytes(8)) . '.eml', "$kop\r\n\r\n$tekst\r\n");
}

function h(string|int|float $waarde): string
{
    return htmlspecialchars((string) $waarde, ENT_QUOTES);
}

function veld(string $naam): string
{
    return is_string($_POST[$naam] ?? null) ? trim($_POST[$naam]) : '';
}

function tokenveld(): string
{
    return '<input type="hidden" name="token" value="' . h($_SESSION['token']) . '">';
}

function ik(): ?array
{
    return lees('leden')[$_SESSION['lid'] ?? 0] ?? null;
}

function toon(string $sjabloon, string $titel, array $gegevens = []): void
{
    extract($gegevens, EXTR_SKIP);
    $melding = $_SESSION['melding'] ?? '';
    unset($_SESSION['melding']);
    require MAP . '/sjablonen/kader.php';
}

function ga_naar(string $pad, string $melding): void
{
    $_SESSION['melding'] = $melding;
    header("Location: $pad", true, 303);
}

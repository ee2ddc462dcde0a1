<?php

declare(strict_types=1);

require __DIR__ . '/src/basis.php';

foreach (['data', 'data/sessies', 'post'] as $map) {
    is_dir(MAP . "/$map") || mkdir(MAP . "/$map", 0700);
}

$leden = [];
foreach ([
    [1, 'Wim de Groot', 'bestuur', 'dobber-en-lood', true],
    [2, 'Sanne Visser', 'sanne', 'snoek-in-het-riet', false],
    [3, 'Joris Bakker', 'joris', 'karper-bij-nacht', false],
] as [$id, $naam, $adres, $wachtwoord, $bestuur]) {
    $leden[$id] = [
        'id' => $id, 'naam' => $naam, 'email' => "$adres@rietvoorn.example", 'bestuur' => $bestuur,
        'hash' => password_hash($wachtwoord, PASSWORD_DEFAULT),
    ];
}
bewaar('leden', $leden);

$velden = ['id', 'lid', 'soort', 'lengte', 'datum', 'stek', 'teruggezet', 'erkend'];
$vangsten = [];
foreach ([
    [1, 3, 'karper', 71.0, '2024-05-11', 'Zandput', true, true],
    [2, 2, 'snoek', 84.5, '2024-06-02', 'Molensloot', true, false],
    [3, 2, 'baars', 31.0, '2024-06-09', 'Oude sluis', false, false],
    [4, 3, 'brasem', 48.5, '2024-06-15', 'Jachthaven', true, false],
    [5, 2, 'karper', 66.0, '2024-07-01', 'Parkvijver', true, true],
    [6, 3, 'baars', 27.5, '2024-07-04', 'Spoorbrug', false, false],
] as $rij) {
    $vangsten[$rij[0]] = array_combine($velden, $rij);
}
bewaar('vangsten', $vangsten);
bewaar('dagpassen', []);

<?php
// Crea i file dei dati con il contenuto iniziale.
$dati = __DIR__ . '/dati';
is_dir("$dati/sessioni") || mkdir("$dati/sessioni", 0700, true);

$utenti = [];
foreach ([
    1 => ['Rosa Ferri', 'rosa', 'lievito-madre', '0521 400100', true],
    2 => ['Giulia Conti', 'giulia', 'rosetta-2020', '333 1002003', false],
    3 => ['Paolo Riva', 'paolo', 'grissino-77', '347 5006007', false],
] as $id => [$nome, $casella, $password, $telefono, $banco]) {
    $utenti[$id] = compact('id', 'nome', 'telefono', 'banco') + [
        'email' => "$casella@forno.example",
        'hash' => password_hash($password, PASSWORD_BCRYPT, ['cost' => 4]),
        'offerte' => $id === 3,
    ];
}
$prodotti = [];
foreach ([
    1 => ['Pagnotta di segale', 420, 'pane'],
    2 => ['Focaccia genovese', 350, 'pane'],
    3 => ['Crostata di albicocche', 1450, 'dolci'],
    4 => ['Cornetto alla crema', 130, 'dolci'],
] as $id => [$nome, $prezzo, $reparto]) {
    $prodotti[$id] = compact('id', 'nome', 'prezzo', 'reparto');
}
$ordini = [];
foreach ([
    101 => [2, 1, 1, 'venerdì', 'in attesa'],
    102 => [3, 4, 6, 'sabato', 'in attesa'],
    103 => [3, 3, 1, 'domenica', 'in attesa'],
    104 => [3, 2, 2, 'venerdì', 'pronto'],
] as $id => [$cliente, $prodotto, $quantita, $giorno, $stato]) {
    $ordini[$id] = compact('id', 'cliente', 'prodotto', 'quantita', 'giorno', 'stato')
        + ['note' => '', 'totale' => $quantita * $prodotti[$prodotto]['prezzo']];
}
foreach (compact('utenti', 'prodotti', 'ordini') as $nome => $righe) {
    file_put_contents("$dati/$nome.json", json_encode($righe, JSON_PRETTY_PRINT | JSON_UNESCAPED_UNICODE));
}

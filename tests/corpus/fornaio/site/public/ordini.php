<?php
require __DIR__ . '/../comune.php';

$io = richiedi_accesso();
$ordini = array_filter(leggi('ordini'), fn ($o) => $o['cliente'] === $io['id']);
mostra('ordini', 'Le mie prenotazioni', ['ordini' => $ordini, 'prodotti' => leggi('prodotti')]);

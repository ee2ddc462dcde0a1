<?php
require __DIR__ . '/../comune.php';

$reparto = $_GET['reparto'] ?? '';
$prodotti = array_filter(leggi('prodotti'), fn ($p) => $reparto === '' || $p['reparto'] === $reparto);
mostra('vetrina', 'Dal forno questa settimana', compact('prodotti'));

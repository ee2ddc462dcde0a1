<?php
require __DIR__ . '/../comune.php';

richiedi_banco();
$prodotti = leggi('prodotti');
if (inviato()) {
    $id = (int) campo('prodotto');
    if (!isset($prodotti[$id])) {
        rifiuta(404, 'Prodotto non trovato.');
    }
    $prezzo = str_replace(',', '.', campo('prezzo'));
    if (!preg_match('/^\d{1,2}(\.\d{1,2})?$/', $prezzo) || $prezzo < 0.5) {
        rifiuta(422, 'Il prezzo va da 0,50 a 99,99 euro.');
    }
    $prodotti[$id]['prezzo'] = (int) round($prezzo * 100);
    scrivi('prodotti', $prodotti);
    vai('/listino.php', 'Prezzo aggiornato.');
}
mostra('listino', 'Listino', compact('prodotti'));

<?php
require __DIR__ . '/../comune.php';

$io = richiedi_accesso();
$prodotto = leggi('prodotti')[(int) ($_GET['prodotto'] ?? 0)] ?? rifiuta(404, 'Prodotto non trovato.');

if (inviato()) {
    $quantita = filter_var(campo('quantita'), FILTER_VALIDATE_INT);
    $giorno = campo('giorno');
    $note = campo('note');
    if ($quantita === false || $quantita < 1 || $quantita > MAX_PEZZI) {
        rifiuta(422, 'Si possono prenotare da 1 a 12 pezzi.');
    }
    if (!in_array($giorno, GIORNI, true)) {
        rifiuta(422, 'Scegli un giorno di ritiro.');
    }
    if (iconv_strlen($note) > 140) {
        rifiuta(422, 'Le note non possono superare i 140 caratteri.');
    }
    $ordini = leggi('ordini');
    $id = max([100, ...array_keys($ordini)]) + 1;
    $ordini[$id] = [
        'id' => $id,
        'cliente' => $io['id'],
        'prodotto' => $prodotto['id'],
        'quantita' => $quantita,
        'giorno' => $giorno,
        'stato' => 'in attesa',
        'note' => $note,
        'totale' => $quantita * $prodotto['prezzo'],
    ];
    scrivi('ordini', $ordini);
    vai('/ordini.php', 'Prenotazione ricevuta.');
}
mostra('prenota', $prodotto['nome'], compact('prodotto'));

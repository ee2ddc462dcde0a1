<?php
require __DIR__ . '/../comune.php';

$io = richiedi_accesso();
if (!inviato()) {
    rifiuta(405, 'Usa il pulsante accanto alla prenotazione.');
}
$ordini = leggi('ordini');
$id = (int) campo('ordine');
if (!isset($ordini[$id]) || $ordini[$id]['cliente'] !== $io['id']) {
    rifiuta(404, 'Prenotazione non trovata.');
}
if ($ordini[$id]['stato'] !== 'in attesa') {
    rifiuta(409, 'È troppo tardi per annullare.');
}
$ordini[$id]['stato'] = 'annullato';
scrivi('ordini', $ordini);
vai('/ordini.php', 'Prenotazione annullata.');

<?php
require __DIR__ . '/../comune.php';

richiedi_banco();
$ordini = leggi('ordini');
if (inviato()) {
    $id = (int) campo('ordine');
    if (($ordini[$id]['stato'] ?? '') !== 'in attesa') {
        rifiuta(409, 'Questa prenotazione non è in attesa.');
    }
    $ordini[$id]['stato'] = 'pronto';
    scrivi('ordini', $ordini);
    vai('/banco.php', 'Pronto per il ritiro.');
}
mostra('banco', 'Banco', ['ordini' => $ordini, 'prodotti' => leggi('prodotti'), 'utenti' => leggi('utenti')]);

<?php
require __DIR__ . '/../comune.php';

richiedi_banco();
header('Content-Type: text/csv; charset=utf-8');
header('Content-Disposition: attachment; filename="infornata.csv"');
$prodotti = leggi('prodotti');
$uscita = fopen('php://output', 'w');
fputcsv($uscita, ['numero', 'giorno', 'prodotto', 'pezzi'], ';');
foreach (leggi('ordini') as $o) {
    if ($o['stato'] === 'in attesa') {
        fputcsv($uscita, [$o['id'], $o['giorno'], $prodotti[$o['prodotto']]['nome'], $o['quantita']], ';');
    }
}

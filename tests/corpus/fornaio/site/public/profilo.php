<?php
require __DIR__ . '/../comune.php';

$io = richiedi_accesso();
if (inviato()) {
    $nome = campo('nome');
    $telefono = campo('telefono');
    if ($nome === '' || iconv_strlen($nome) > 60) {
        rifiuta(422, 'Il nome deve avere da 1 a 60 caratteri.');
    }
    if (!preg_match('/^\+?[0-9 ]{6,16}$/', $telefono)) {
        rifiuta(422, 'Numero di telefono non valido.');
    }
    $utenti = leggi('utenti');
    $utenti[$io['id']] = ['nome' => $nome, 'telefono' => $telefono, 'offerte' => campo('offerte') === 'si'] + $io;
    scrivi('utenti', $utenti);
    vai('/profilo.php', 'Dati aggiornati.');
}
mostra('profilo', 'I miei dati');

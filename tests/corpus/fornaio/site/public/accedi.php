<?php
require __DIR__ . '/../comune.php';

if (inviato()) {
    foreach (leggi('utenti') as $u) {
        if ($u['email'] === strtolower(campo('email')) && password_verify(campo('password'), $u['hash'])) {
            session_regenerate_id(true);
            $_SESSION['utente'] = $u['id'];
            vai('/', "Buongiorno, {$u['nome']}!");
        }
    }
    rifiuta(401, 'Email o password errata.');
}
mostra('accedi', 'Area clienti');

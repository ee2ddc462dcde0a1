<?php
require __DIR__ . '/../comune.php';

if (inviato()) {
    unset($_SESSION['utente']);
    session_regenerate_id(true);
}
vai('/');

<?php
require __DIR__ . '/../lib/app.php';
require_post();
$_SESSION = [];
session_regenerate_id(true);
redirect('/', 'You are logged out.');

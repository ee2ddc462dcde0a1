<?php
require __DIR__ . '/../lib/app.php';
require_post();
$id = (int) ($_GET['id'] ?? 0);
own_plant($db, $id);
unset($db['plants'][$id]);
save($db);
redirect('/plants.php', 'Plant removed.');

<?php
require __DIR__ . '/../lib/app.php';
require_post();
$id = (int) ($_GET['id'] ?? 0);
own_plant($db, $id);
$db['plants'][$id]['watered'] = date('j F');
save($db);
redirect("/plant.php?id=$id", 'Watered.');

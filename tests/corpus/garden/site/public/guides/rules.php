<?php
require __DIR__ . '/../../lib/app.php';
$title = 'Rules of the site';
require __DIR__ . '/../../lib/header.php';
?>
<p>Lock the gate behind you. No bonfires before dusk. No sprinklers.</p>
<?php require __DIR__ . '/../../lib/footer.php';

<?php
require __DIR__ . '/../lib/app.php';
$title = 'Welcome';
require __DIR__ . '/../lib/header.php';
?>
<p>Keep track of what grows on your plot. Members have <?= count($db['plants']) ?> crops in the ground.</p>
<?php require __DIR__ . '/../lib/footer.php';

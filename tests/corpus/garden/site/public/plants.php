<?php
require __DIR__ . '/../lib/app.php';
$user = require_login();
$mine = array_filter($db['plants'], fn ($plant) => $plant['owner'] === $user);
$title = 'Your plot';
require __DIR__ . '/../lib/header.php';
?>
<ul>
  <?php foreach ($mine as $id => $plant): ?>
    <li><a href="/plant.php?id=<?= $id ?>"><?= e($plant['name']) ?></a> (<?= $plant['quantity'] ?>, <?= e($plant['bed']) ?>)</li>
  <?php endforeach ?>
</ul>
<p><a href="/add.php">Add a plant</a></p>
<?php require __DIR__ . '/../lib/footer.php';

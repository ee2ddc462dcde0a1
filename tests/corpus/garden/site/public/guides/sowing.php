<?php
require __DIR__ . '/../../lib/app.php';
$months = ['February' => 'Broad beans, onions', 'April' => 'Carrots, beetroot', 'October' => 'Garlic'];
$title = 'What to sow when';
require __DIR__ . '/../../lib/header.php';
?>
<table>
  <?php foreach ($months as $month => $crops): ?>
    <tr><th><?= e($month) ?></th><td><?= e($crops) ?></td></tr>
  <?php endforeach ?>
</table>
<?php require __DIR__ . '/../../lib/footer.php';

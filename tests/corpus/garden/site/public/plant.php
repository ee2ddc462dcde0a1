<?php
require __DIR__ . '/../lib/app.php';
$id = (int) ($_GET['id'] ?? 0);
$plant = own_plant($db, $id);

if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    require_post();
    $notes = posted('notes');
    if (strlen($notes) > 500) {
        fail(422, 'Notes may have up to 500 characters');
    }
    $db['plants'][$id]['notes'] = $notes;
    save($db);
    redirect("/plant.php?id=$id", 'Notes saved.');
}
$title = $plant['name'];
require __DIR__ . '/../lib/header.php';
?>
<p><?= $plant['quantity'] ?> in <?= e($plant['bed']) ?>. Last watered: <?= e($plant['watered'] ?? 'never') ?>.</p>
<blockquote><?= nl2br(e($plant['notes'])) ?></blockquote>
<form method="post" action="/water.php?id=<?= $id ?>">
  <?= csrf_field() ?>
  <button>Water now</button>
</form>
<form method="post" action="/plant.php?id=<?= $id ?>">
  <?= csrf_field() ?>
  <label for="notes">Notes</label>
  <textarea id="notes" name="notes" maxlength="500"><?= e($plant['notes']) ?></textarea>
  <button>Save</button>
</form>
<form method="post" action="/remove.php?id=<?= $id ?>"><?= csrf_field() ?><button>Dig up</button></form>
<?php require __DIR__ . '/../lib/footer.php';

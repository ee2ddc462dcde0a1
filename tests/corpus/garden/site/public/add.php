<?php
require __DIR__ . '/../lib/app.php';
$user = require_login();
$errors = [];

if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    require_post();
    $name = posted('name');
    $bed = posted('bed');
    $quantity = (int) posted('quantity');
    if ($name === '' || strlen($name) > 60) {
        $errors[] = 'Give a name of up to 60 characters.';
    }
    if (!in_array($bed, BEDS, true)) {
        $errors[] = 'Choose one of the beds.';
    }
    if ($quantity < 1 || $quantity > 200) {
        $errors[] = 'The quantity must be from 1 to 200.';
    }
    if (!$errors) {
        $id = $db['next_id']++;
        $db['plants'][$id] = ['owner' => $user, 'notes' => '', 'watered' => null] + compact('name', 'bed', 'quantity');
        save($db);
        redirect('/plants.php', 'Plant added.');
    }
    http_response_code(422);
}
$title = 'New plant';
require __DIR__ . '/../lib/header.php';
?>
<form method="post" action="/add.php">
  <?= csrf_field() ?>
  <label>Name <input name="name" value="<?= e(posted('name')) ?>" maxlength="60" required></label>
  <label for="bed">Bed</label>
  <select id="bed" name="bed">
    <?php foreach (BEDS as $option): ?>
      <option><?= e($option) ?></option>
    <?php endforeach ?>
  </select>
  <label>Quantity <input name="quantity" type="number" min="1" max="200" required></label>
  <button>Plant it</button>
</form>
<?php require __DIR__ . '/../lib/footer.php';

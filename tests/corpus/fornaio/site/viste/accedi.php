<form method="post" action="/accedi.php">
  <?= gettone() ?>
  <label>Email <input type="email" name="email" required></label>
  <label>Password <input type="password" name="password" required></label>
  <button>Entra</button>
</form>

<!doctype html>
<html lang="nl">
<head><meta charset="utf-8"><title><?= h($titel) ?> – HSV De Rietvoorn</title></head>
<body>
<nav>
  <a href="/">Logboek</a>
  <a href="/ranglijst">Ranglijst</a>
  <?php if (ik()): ?>
    <a href="/dagpas">Dagpas</a>
    <a href="/account">Account</a>
    <?php if (ik()['bestuur']): ?><a href="/keuring">Keuring</a><?php endif ?>
    <form method="post" action="/uitloggen"><?= tokenveld() ?><button>Uitloggen</button></form>
  <?php endif ?>
</nav>
<main>
  <h1><?= h($titel) ?></h1>
  <p role="status"><?= h($melding) ?></p>
  <?php require __DIR__ . "/$sjabloon.php" ?>
</main>
</body>
</html>

<!doctype html>
<html lang="it">
<head><meta charset="utf-8"><title><?= h($titolo) ?> · Forno Ferri</title><link rel="stylesheet" href="/stile.css"></head>
<body>
<nav>
  <a href="/">Vetrina</a>
  <?php if ($io): ?>
    <a href="/ordini.php">Le mie prenotazioni</a>
    <a href="/profilo.php">I miei dati</a>
    <?php if ($io['banco']): ?><a href="/banco.php">Banco</a> <a href="/listino.php">Listino</a><?php endif ?>
    <form method="post" action="/esci.php"><?= gettone() ?><button>Esci</button></form>
  <?php else: ?>
    <a href="/accedi.php">Accedi</a>
  <?php endif ?>
</nav>
<main>
  <h1><?= h($titolo) ?></h1>
  <?php if ($avviso): ?><p role="status"><?= h($avviso) ?></p><?php endif ?>
  <?php require __DIR__ . "/$vista.php" ?>
</main>
<footer>Forno Ferri, Borgo delle Spighe 4 · <a href="tel:+390521400100">Chiamaci</a></footer>
</body>
</html>

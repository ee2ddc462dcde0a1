<!doctype html>
<html lang="es">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title><?= e($titulo) ?> · Lavandería La Espuma</title>
<link rel="stylesheet" href="/estilo.css">
</head>
<body>
<nav>
  <strong>La Espuma</strong>
  <?php if ($yo): ?>
    <?php if ($yo['rol'] === 'mostrador'): ?>
      <a href="/mostrador">Mostrador</a> <a href="/tarifas">Tarifas</a>
    <?php else: ?>
      <a href="/pedidos">Mis pedidos</a> <a href="/pedidos/nuevo">Nueva recogida</a>
    <?php endif ?>
    <a href="/perfil">Mis datos</a>
    <form method="post" action="/salir"><?= campo_token() ?><?= e($yo['nombre']) ?> <button>Salir</button></form>
  <?php endif ?>
</nav>
<main>
  <h1><?= e($titulo) ?></h1>
  <?php if ($aviso): ?><p class="aviso" role="status"><?= e($aviso) ?></p><?php endif ?>
  <?php if ($error): ?><p class="error" role="alert"><?= e($error) ?></p><?php endif ?>
  <?php require __DIR__ . "/$vista.php" ?>
</main>
</body>
</html>

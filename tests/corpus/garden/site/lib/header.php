<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <title><?= e($title) ?> - Mill Lane Allotments</title>
  <link rel="stylesheet" href="/style.css">
</head>
<body>
<nav>
  <a href="/">Home</a>
  <a href="/guides/sowing.php">Sowing calendar</a>
  <a href="/guides/rules.php">Site rules</a>
  <?php if (isset($_SESSION['user'])): ?>
    <a href="/plants.php">My plants</a>
    <form method="post" action="/logout.php"><?= csrf_field() ?><button>Log out</button></form>
  <?php else: ?>
    <a href="/login.php">Log in</a>
  <?php endif ?>
</nav>
<main>
<?php if (isset($_SESSION['flash'])): ?>
  <p class="flash"><?= e($_SESSION['flash']) ?></p>
<?php unset($_SESSION['flash']); endif ?>
<h1><?= e($title) ?></h1>
<?php foreach ($errors ?? [] as $error): ?>
  <p class="error"><?= e($error) ?></p>
<?php endforeach ?>

<p><a href="/">Tutto</a> · <a href="/?reparto=pane">Solo pane</a> · <a href="/?reparto=dolci">Solo dolci</a></p>
<ul>
  <?php foreach ($prodotti as $p): ?>
    <li><a href="/prenota.php?prodotto=<?= $p['id'] ?>"><?= h($p['nome']) ?></a> <?= euro($p['prezzo']) ?></li>
  <?php endforeach ?>
</ul>

<ul><?php foreach ($prodotti as $p): ?><li><?= h($p['nome']) ?>: <?= euro($p['prezzo']) ?></li><?php endforeach ?></ul>
<form method="post" action="/listino.php">
  <?= gettone() ?>
  <label>Prodotto
    <select name="prodotto">
      <?php foreach ($prodotti as $p): ?><option value="<?= $p['id'] ?>"><?= h($p['nome']) ?></option><?php endforeach ?>
    </select>
  </label>
  <label>Nuovo prezzo <input name="prezzo" inputmode="decimal" required></label>
  <button>Aggiorna</button>
</form>

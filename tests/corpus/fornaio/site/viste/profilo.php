<form method="post" action="/profilo.php">
  <?= gettone() ?>
  <label>Nome e cognome <input name="nome" maxlength="60" value="<?= h($io['nome']) ?>" required></label>
  <label>Telefono <input name="telefono" value="<?= h($io['telefono']) ?>" required></label>
  <label><input type="checkbox" name="offerte" value="si" <?= $io['offerte'] ? 'checked' : '' ?>> Avvisami delle offerte</label>
  <button>Salva</button>
</form>

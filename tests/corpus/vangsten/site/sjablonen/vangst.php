<form method="post" action="<?= h($actie) ?>">
  <?= tokenveld() ?>
  <label for="soort">Vissoort</label>
  <select id="soort" name="soort">
    <?php foreach (SOORTEN as $code => $naam): ?>
      <option value="<?= $code ?>"<?= $code === ($v['soort'] ?? '') ? ' selected' : '' ?>><?= $naam ?></option>
    <?php endforeach ?>
  </select>
  <label>Lengte in cm <input name="lengte" inputmode="decimal" value="<?= h($v['lengte'] ?? '') ?>" required></label>
  <label>Datum <input name="datum" placeholder="dd-mm-jjjj" value="<?= $v ? date('d-m-Y', strtotime($v['datum'])) : '' ?>" required></label>
  <label>Stek <input name="stek" maxlength="40" value="<?= h($v['stek'] ?? '') ?>" required></label>
  <label><input type="checkbox" name="teruggezet" value="ja"<?= ($v['teruggezet'] ?? false) ? ' checked' : '' ?>> Teruggezet</label>
  <button>Opslaan</button>
</form>

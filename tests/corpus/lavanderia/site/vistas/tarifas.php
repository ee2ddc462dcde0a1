<table>
  <tr><th>Tipo</th><th>Por unidad</th></tr>
  <?php foreach ($tarifas as $t): ?><tr><td><?= e($t['nombre']) ?></td><td><?= euros($t['centimos']) ?></td></tr><?php endforeach ?>
</table>
<form method="post" action="/tarifas">
  <?= campo_token() ?>
  <label for="tarifa">Prenda</label>
  <select id="tarifa" name="tarifa"><?php foreach ($tarifas as $t): ?><option value="<?= $t['id'] ?>"><?= e($t['nombre']) ?></option><?php endforeach ?></select>
  <label for="precio">Precio nuevo</label><input id="precio" name="precio" inputmode="decimal" placeholder="3,50" required>
  <p><button>Cambiar el precio</button></p>
</form>

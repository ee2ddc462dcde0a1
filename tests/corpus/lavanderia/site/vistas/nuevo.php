<form method="post" action="/pedidos/nuevo">
  <?= campo_token() ?>
  <label for="servicio">Servicio</label><select id="servicio" name="servicio"><?= opciones(SERVICIOS, campo('servicio')) ?></select>
  <?php foreach ($tarifas as $t): ?>
    <label for="<?= $t['prenda'] ?>"><?= e($t['nombre']) ?></label>
    <input id="<?= $t['prenda'] ?>" name="<?= $t['prenda'] ?>" type="number" min="0" max="<?= MAX_POR_PRENDA ?>" value="<?= e(campo($t['prenda']) ?: 0) ?>"> <?= euros($t['centimos']) ?> la unidad
  <?php endforeach ?>
  <label for="recogida">Día de recogida</label><input id="recogida" name="recogida" type="date" value="<?= e(campo('recogida')) ?>" required>
  <label for="franja">Franja</label><select id="franja" name="franja"><?= opciones(FRANJAS, campo('franja')) ?></select>
  <label><input type="checkbox" name="urgente" value="si" <?= campo('urgente') ? 'checked' : '' ?>> Urgente (<?= euros(RECARGO_URGENTE) ?> más)</label>
  <label for="notas">Notas</label><textarea id="notas" name="notas"><?= e(campo('notas')) ?></textarea>
  <p><button>Solicitar</button></p>
</form>

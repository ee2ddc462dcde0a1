<form method="post" action="/perfil">
  <?= campo_token() ?>
  <label for="nombre">Nombre</label><input id="nombre" name="nombre" value="<?= e($ficha['nombre']) ?>" required>
  <label for="telefono">Teléfono</label><input id="telefono" name="telefono" type="tel" pattern="[0-9 ]{9,12}" value="<?= e($ficha['telefono']) ?>" required>
  <label for="direccion">Dirección</label><input id="direccion" name="direccion" value="<?= e($ficha['direccion']) ?>" required>
  <label><input type="checkbox" name="avisos" value="si" <?= $ficha['avisos'] ? 'checked' : '' ?>> Avisadme cuando la ropa esté lista</label>
  <p><button>Guardar</button></p>
</form>

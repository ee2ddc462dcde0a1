<form method="post" action="/entrar">
  <?= campo_token() ?>
  <label for="correo">Correo</label><input id="correo" name="correo" type="email" value="<?= e(campo('correo')) ?>" required>
  <label for="clave">Contraseña</label><input id="clave" name="clave" type="password" required>
  <p><button>Iniciar sesión</button></p>
</form>

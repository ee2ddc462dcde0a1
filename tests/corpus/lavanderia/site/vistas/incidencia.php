<p>Pedido <?= $pedido['id'] ?>, recogido el <?= e($pedido['recogida']) ?>.</p>
<form method="post">
  <?= campo_token() ?>
  <label for="motivo">Motivo</label><select id="motivo" name="motivo"><?= opciones(MOTIVOS, campo('motivo')) ?></select>
  <label for="detalle">Qué ha pasado</label><textarea id="detalle" name="detalle" required><?= e(campo('detalle')) ?></textarea>
  <p><button>Enviar</button> <a href="/pedidos/<?= $pedido['id'] ?>">Volver al pedido</a></p>
</form>

<p><?= SERVICIOS[$pedido['servicio']] ?><?= $pedido['urgente'] ? ', urgente' : '' ?> · <?= ESTADOS[$pedido['estado']] ?></p>
<p>Recogida: <?= e($pedido['recogida']) ?>, <?= lcfirst(FRANJAS[$pedido['franja']]) ?></p>
<ul>
  <?php foreach ($tarifas as $t): if ($pedido['prendas'][$t['prenda']]): ?>
    <li><?= e($t['nombre']) ?>: <?= $pedido['prendas'][$t['prenda']] ?></li>
  <?php endif; endforeach ?>
</ul>
<?php if ($pedido['notas'] !== ''): ?><p>Notas: <?= e($pedido['notas']) ?></p><?php endif ?>
<p>Total: <strong><?= euros($pedido['total']) ?></strong></p>
<?php foreach ($incidencias as $i): ?>
  <p>Incidencia (<?= MOTIVOS[$i['motivo']] ?>): <?= e($i['detalle']) ?></p>
<?php endforeach ?>
<?php if ($pedido['estado'] === 'pendiente'): ?>
  <form method="post" action="/pedidos/<?= $pedido['id'] ?>/anular">
    <?= campo_token() ?>
    <button>Anular el pedido</button>
  </form>
<?php elseif ($pedido['estado'] === 'entregado'): ?>
  <p><a href="/pedidos/<?= $pedido['id'] ?>/incidencia">Algo no está bien</a></p>
<?php endif ?>
<p><a href="<?= $yo['rol'] === 'mostrador' ? '/mostrador' : '/pedidos' ?>">Volver a la lista</a></p>

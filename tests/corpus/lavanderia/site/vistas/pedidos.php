<form method="get" action="/pedidos">
  <label for="estado">Estado</label>
  <select id="estado" name="estado"><?= opciones(['' => 'Todos'] + ESTADOS, $filtro) ?></select>
  <button>Filtrar</button>
</form>
<table>
  <tr><th>Número</th><th>Recogida</th><th>Servicio</th><th>Total</th><th>Situación</th></tr>
  <?php foreach ($pedidos as $p): ?>
    <tr>
      <td><a href="/pedidos/<?= $p['id'] ?>">Pedido <?= $p['id'] ?></a></td><td><?= e($p['recogida']) ?></td>
      <td><?= SERVICIOS[$p['servicio']] ?></td><td><?= euros($p['total']) ?></td><td><?= ESTADOS[$p['estado']] ?></td>
    </tr>
  <?php endforeach ?>
</table>
<?php if (!$pedidos): ?><p>No hay pedidos que mostrar.</p><?php endif ?>

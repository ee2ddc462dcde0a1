<table>
  <tr><th>Número</th><th>Cliente</th><th>Recogida</th><th>Situación</th><th>Acción</th></tr>
  <?php foreach ($pedidos as $p): $c = $clientes[$p['cliente']]; $paso = SIGUIENTE[$p['estado']] ?>
    <tr>
      <td><a href="/pedidos/<?= $p['id'] ?>">Pedido <?= $p['id'] ?></a></td>
      <td><?= e($c['nombre']) ?><br><?= e($c['direccion']) ?> · <?= e($c['telefono']) ?></td>
      <td><?= e($p['recogida']) ?></td><td><?= ESTADOS[$p['estado']] ?></td>
      <td><form method="post" action="/mostrador/<?= $p['id'] ?>"><?= campo_token() ?><button name="estado" value="<?= $paso ?>">Pasar a <?= ESTADOS[$paso] ?></button></form></td>
    </tr>
  <?php endforeach ?>
</table>

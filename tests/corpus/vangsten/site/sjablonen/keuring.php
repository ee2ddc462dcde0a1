<table>
  <tr><th>Lid</th><th>Soort</th><th>Lengte</th><th>Stek</th><th></th></tr>
  <?php foreach ($vangsten as $v): ?>
    <tr>
      <td><?= h($leden[$v['lid']]['naam']) ?></td>
      <td><?= h(SOORTEN[$v['soort']]) ?></td>
      <td><?= number_format($v['lengte'], 1, ',') ?> cm</td>
      <td><?= h($v['stek']) ?></td>
      <td><form method="post" action="/keuring/<?= $v['id'] ?>"><?= tokenveld() ?><button>Erkennen</button></form></td>
    </tr>
  <?php endforeach ?>
</table>

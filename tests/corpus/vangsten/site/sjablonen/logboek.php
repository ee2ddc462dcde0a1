<p><a href="/vangsten/nieuw">Vangst melden</a></p>
<table>
  <tr><th>Datum</th><th>Soort</th><th>Lengte</th><th>Stek</th><th>Teruggezet</th><th>Erkend</th><th></th></tr>
  <?php foreach ($vangsten as $v): ?>
    <tr>
      <td><?= date('d-m-Y', strtotime($v['datum'])) ?></td>
      <td><?= h(SOORTEN[$v['soort']]) ?></td>
      <td><?= number_format($v['lengte'], 1, ',') ?> cm</td>
      <td><?= h($v['stek']) ?></td>
      <td><?= $v['teruggezet'] ? 'ja' : 'nee' ?></td>
      <td><?= $v['erkend'] ? 'ja' : 'nee' ?></td>
      <td>
        <a href="/vangsten/<?= $v['id'] ?>">Wijzigen</a>
        <form method="post" action="/vangsten/<?= $v['id'] ?>/wissen"><?= tokenveld() ?><button>Verwijderen</button></form>
      </td>
    </tr>
  <?php endforeach ?>
</table>

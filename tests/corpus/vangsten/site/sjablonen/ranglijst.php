<ol>
  <?php foreach ($vangsten as $v): ?>
    <li><?= h($leden[$v['lid']]['naam']) ?>: <?= h($v['soort']) ?> van <?= number_format($v['lengte'], 1, ',') ?> cm</li>
  <?php endforeach ?>
</ol>

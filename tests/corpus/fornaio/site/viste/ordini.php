<table>
  <tr><th>N.</th><th>Prodotto</th><th>Pezzi</th><th>Ritiro</th><th>Totale</th><th>Note</th><th>Stato</th><th></th></tr>
  <?php foreach ($ordini as $o): ?>
    <tr>
      <td><?= $o['id'] ?></td><td><?= h($prodotti[$o['prodotto']]['nome']) ?></td><td><?= $o['quantita'] ?></td>
      <td><?= h($o['giorno']) ?></td><td><?= euro($o['totale']) ?></td><td><?= h($o['note']) ?></td>
      <td><?= h($o['stato']) ?></td>
      <td><?php if ($o['stato'] === 'in attesa'): ?>
        <form method="post" action="/annulla.php">
          <?= gettone() ?>
          <input type="hidden" name="ordine" value="<?= $o['id'] ?>">
          <button>Annulla</button>
        </form>
      <?php endif ?></td>
    </tr>
  <?php endforeach ?>
</table>

<p><a href="/esporta.php">Scarica l'infornata (CSV)</a></p>
<table>
  <tr><th>Cliente</th><th>Telefono</th><th>Prodotto</th><th>Ritiro</th><th>Note</th><th>Stato</th><th></th></tr>
  <?php foreach ($ordini as $o): $cliente = $utenti[$o['cliente']] ?>
    <tr>
      <td><?= h($cliente['nome']) ?></td><td><?= h($cliente['telefono']) ?></td>
      <td><?= $o['quantita'] ?> × <?= h($prodotti[$o['prodotto']]['nome']) ?></td>
      <td><?= h($o['giorno']) ?></td><td><?= h($o['note']) ?></td><td><?= h($o['stato']) ?></td>
      <td><?php if ($o['stato'] === 'in attesa'): ?>
        <form method="post" action="/banco.php">
          <?= gettone() ?>
          <button name="ordine" value="<?= $o['id'] ?>">Sfornato</button>
        </form>
      <?php endif ?></td>
    </tr>
  <?php endforeach ?>
</table>

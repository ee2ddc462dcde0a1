<form id="prenotazione" method="post" action="/prenota.php?prodotto=<?= $prodotto['id'] ?>" data-prezzo="<?= $prodotto['prezzo'] ?>">
  <?= gettone() ?>
  <label>Quantità <input id="pezzi" type="number" name="quantita" min="1" max="<?= MAX_PEZZI ?>" value="1" required></label>
  <label>Giorno di ritiro
    <select name="giorno">
      <?php foreach (GIORNI as $g): ?><option value="<?= h($g) ?>"><?= h($g) ?></option><?php endforeach ?>
    </select>
  </label>
  <label>Note e allergie <textarea name="note" maxlength="140"></textarea></label>
  <p>Totale: <span id="totale"></span></p>
  <button disabled>Conferma</button>
</form>
<script src="/prenota.js"></script>

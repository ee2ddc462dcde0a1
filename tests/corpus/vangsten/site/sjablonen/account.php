<form method="post" action="/account">
  <?= tokenveld() ?>
  <label>Huidig wachtwoord <input name="huidig" type="password" required></label>
  <label>Nieuw wachtwoord <input name="nieuw" type="password" required></label>
  <button>Wachtwoord opslaan</button>
</form>

<form method="post" action="/inloggen">
  <?= tokenveld() ?>
  <label>E-mailadres <input name="email" type="email" required></label>
  <label>Wachtwoord <input name="wachtwoord" type="password" required></label>
  <button>Inloggen</button>
</form>

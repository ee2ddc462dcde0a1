% rebase("rahmen", titel="Vereinskasse")
<form method="post" action="/anmelden">
  <input type="hidden" name="csrf" value="{{csrf}}">
  <label>E-Mail <input type="email" name="email" required></label>
  <label>Passwort <input type="password" name="passwort" required></label>
  <button>Anmelden</button>
</form>

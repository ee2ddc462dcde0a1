% rebase("rahmen")
<form method="post">
  <input type="hidden" name="csrf" value="{{csrf}}">
  <label>Zweck <input name="zweck" value="{{werte['zweck']}}" maxlength="100" required></label>
  <label for="abteilung">Abteilung</label>
  <select id="abteilung" name="abteilung">
    % for name in abteilungen:
    <option {{"selected" if name == werte["abteilung"] else ""}}>{{name}}</option>
    % end
  </select>
  <label>Belegdatum <input type="date" name="datum" value="{{werte['datum']}}" required></label>
  <label>Betrag in Euro <input name="betrag" value="{{werte['betrag']}}" inputmode="decimal" required></label>
  <p>Mehr als 500,00 € muss der Vorstand vorher beschließen.</p>
  <button>Speichern</button>
</form>

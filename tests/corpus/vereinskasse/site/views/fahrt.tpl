% rebase("rahmen", titel="Fahrt abrechnen")
<form method="post" action="/fahrten/neu" id="fahrt" data-satz="{{satz}}">
  <input type="hidden" name="csrf" value="{{csrf}}">
  <label>Ziel <input name="ziel" maxlength="60" required></label>
  <label for="abteilung">Abteilung</label>
  <select id="abteilung" name="abteilung">
    % for name in abteilungen:
    <option>{{name}}</option>
    % end
  </select>
  <label>Fahrtag <input type="date" name="datum" required></label>
  <label>Einfache Strecke in km <input type="number" name="km" min="1" required></label>
  <label><input type="checkbox" name="rueckfahrt" value="ja"> Hin und zurück</label>
  <p>Erstattung: <output id="summe">0,00 €</output></p>
  <button id="abrechnen" disabled>Abrechnen</button>
</form>

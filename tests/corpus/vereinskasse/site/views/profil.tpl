% rebase("rahmen", titel="Meine Angaben")
<form method="post" action="/profil">
  <input type="hidden" name="csrf" value="{{csrf}}">
  <label>IBAN <input name="iban" value="{{ich['iban']}}" size="30" required></label>
  <label for="zahlweise">Zahlweise</label>
  <select id="zahlweise" name="zahlweise">
    % for z in zahlweisen:
    <option {{"selected" if z == ich["zahlweise"] else ""}}>{{z}}</option>
    % end
  </select>
  <label><input type="checkbox" name="rundbrief" value="ja" {{"checked" if ich["rundbrief"] else ""}}> Rundbrief per Mail</label>
  <button>Speichern</button>
</form>

% rebase("rahmen", titel="Meine Auslagen")
<table>
  <tr><th>Datum</th><th>Zweck</th><th>Abteilung</th><th>Betrag</th><th>Stand</th><th></th></tr>
  % for a in auslagen:
  <tr>
    <td>{{a["datum"]}}</td><td>{{a["zweck"]}}</td><td>{{a["abteilung"]}}</td><td>{{euro(a["cent"])}}</td>
    <td>{{a["status"]}} <small>{{a["vermerk"]}}</small></td>
    <td>
      % if a["status"] == "offen":
      <a href="/auslagen/{{a['id']}}/bearbeiten">Bearbeiten</a>
      <form method="post" action="/auslagen/{{a['id']}}/zurueckziehen" data-frage="Auslage wirklich zurückziehen?">
        <input type="hidden" name="csrf" value="{{csrf}}"><button>Zurückziehen</button>
      </form>
      % end
    </td>
  </tr>
  % end
</table>
<h2>Mein Beitragskonto</h2>
<ul>
  % for b in beitraege:
  <li>{{b["titel"]}}: {{euro(b["cent"])}}, {{"bezahlt" if b["bezahlt"] else "fällig"}}</li>
  % end
</ul>

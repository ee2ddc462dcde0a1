% rebase("rahmen", titel="Einnahmen und Ausgaben")
<table>
  % for b in buchungen:
  <tr><td>{{b["id"]}}</td><td>{{b["text"]}}</td><td>{{euro(b["cent"])}}</td></tr>
  % end
  <tr><th colspan="2">Kassenstand</th><th>{{euro(sum(b["cent"] for b in buchungen))}}</th></tr>
</table>

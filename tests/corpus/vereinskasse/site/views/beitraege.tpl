% rebase("rahmen", titel="Offene Forderungen")
<table>
  <tr><th>Mitglied</th><th>Posten</th><th>Betrag</th><th>Mahnstufe</th><th></th></tr>
  % for b in beitraege:
  <tr>
    <td>{{b["name"]}}</td><td>{{b["titel"]}}</td><td>{{euro(b["cent"])}}</td><td>{{b["mahnstufe"]}}</td>
    <td>
      <form method="post" action="/beitraege/{{b['id']}}/erinnern">
        <input type="hidden" name="csrf" value="{{csrf}}">
        <button>Erinnern</button>
        <button formaction="/beitraege/{{b['id']}}/buchen">Eingang buchen</button>
      </form>
    </td>
  </tr>
  % end
</table>

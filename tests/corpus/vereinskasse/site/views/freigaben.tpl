% rebase("rahmen", titel="Offene Auslagen")
<table>
  <tr><th>Mitglied</th><th>Zweck</th><th>Abteilung</th><th>Betrag</th><th>Entscheidung</th></tr>
  % for a in auslagen:
  <tr>
    <td>{{a["name"]}}</td><td>{{a["zweck"]}}</td><td>{{a["abteilung"]}}</td><td>{{euro(a["cent"])}}</td>
    <td>
      <form method="post" action="/freigaben/{{a['id']}}/genehmigen">
        <input type="hidden" name="csrf" value="{{csrf}}">
        <input name="vermerk" aria-label="Vermerk" placeholder="Vermerk">
        <button>Genehmigen</button>
        <button formaction="/freigaben/{{a['id']}}/ablehnen">Ablehnen</button>
      </form>
    </td>
  </tr>
  % end
</table>

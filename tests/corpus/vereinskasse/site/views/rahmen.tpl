<!doctype html>
<html lang="de">
<head>
  <meta charset="utf-8">
  <title>{{titel}} | TSV Eichenau</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="/static/kasse.css">
  <script src="/static/kasse.js" defer></script>
</head>
<body>
% if ich:
<nav>
  <a href="/">Übersicht</a>
  <a href="/auslagen/neu">Auslage einreichen</a>
  <a href="/fahrten/neu">Fahrtkosten</a>
  <a href="/profil">Profil</a>
  % if ich["rolle"] == "kassenwart":
  <a href="/freigaben">Freigaben</a>
  <a href="/beitraege">Beiträge</a>
  <a href="/kassenbuch">Kassenbuch</a>
  % end
  <form method="post" action="/abmelden"><input type="hidden" name="csrf" value="{{csrf}}">{{ich["name"]}} <button>Abmelden</button></form>
</nav>
% end
<main>
  <h1>{{titel}}</h1>
  % if meldung:
  <p class="meldung" role="status">{{meldung}}</p>
  % end
  % if get("fehler"):
  <p class="fehler" role="alert">{{fehler}}</p>
  % end
  {{!base}}
</main>
</body>
</html>

name: Jonas reicht eine Auslage ein
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: jonas@post.example }
  - fill: { label: Passwort, value: Elfmeter-11 }
  - click: Anmelden
  - click: Auslage einreichen
  - fill: { label: Zweck, value: Leibchen für die E-Jugend }
  - select: { label: Abteilung, value: Jugend }
  - fill: { label: Belegdatum, value: 2025-06-20 }
  - fill: { label: Betrag in Euro, value: "37,45" }
  - click: Speichern
  - expect: { text: [Die Auslage wurde eingereicht, Leibchen für die E-Jugend] }

name: Meike rechnet eine Fahrt ab
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: meike@post.example }
  - fill: { label: Passwort, value: Rueckhand-40 }
  - click: Anmelden
  - click: Fahrtkosten
  - fill: { label: Ziel, value: Landsberg }
  - select: { label: Abteilung, value: Tennis }
  - fill: { label: Fahrtag, value: 2025-05-17 }
  - fill: { label: Einfache Strecke in km, value: 42 }
  - check: Hin und zurück
  - click: Abrechnen
  - expect: { text: [Die Auslage wurde eingereicht, Fahrt nach Landsberg] }

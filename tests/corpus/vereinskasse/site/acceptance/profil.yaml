name: Jonas ändert seine Bankverbindung
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: jonas@post.example }
  - fill: { label: Passwort, value: Elfmeter-11 }
  - click: Anmelden
  - click: Profil
  - fill: { label: IBAN, value: DE89 3704 0044 0532 0130 00 }
  - select: { label: Zahlweise, value: vierteljährlich }
  - click: Speichern
  - expect: Deine Angaben wurden gespeichert

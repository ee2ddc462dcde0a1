name: Meike berichtigt eine Auslage
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: meike@post.example }
  - fill: { label: Passwort, value: Rueckhand-40 }
  - click: Anmelden
  - click: { text: Bearbeiten, within: { role: row, name: Tennisbälle } }
  - fill: { label: Zweck, value: Tennisbälle und Griffbänder }
  - fill: { label: Betrag in Euro, value: 84 }
  - click: Speichern
  - expect: { text: [Die Änderung wurde gespeichert, Tennisbälle und Griffbänder] }

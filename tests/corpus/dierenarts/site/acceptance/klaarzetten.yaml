name: de dierenarts zet medicatie klaar
steps:
  - open: /inloggen
  - fill: { label: E-mailadres, value: els@dewilg.example }
  - fill: { label: Wachtwoord, value: stethoscoop-5 }
  - click: Inloggen
  - click: Praktijk
  - click: { text: Klaarzetten, within: { role: row, name: Thiamazol } }
  - expect: { text: De klant heeft bericht gekregen, no_text: Thiamazol }

name: het bestuur erkent een vangst
steps:
  - open: /
  - fill: { label: E-mailadres, value: bestuur@rietvoorn.example }
  - fill: { label: Wachtwoord, value: dobber-en-lood }
  - click: Inloggen
  - click: Keuring
  - click: { text: Erkennen, within: { role: row, name: Jachthaven } }
  - expect: Vangst erkend

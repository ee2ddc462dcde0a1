name: een lid verwijdert een vangst
steps:
  - open: /
  - fill: { label: E-mailadres, value: sanne@rietvoorn.example }
  - fill: { label: Wachtwoord, value: snoek-in-het-riet }
  - click: Inloggen
  - click: { text: Verwijderen, within: { role: row, name: Oude sluis } }
  - expect: Vangst verwijderd

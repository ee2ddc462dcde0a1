name: een lid verbetert de lengte
steps:
  - open: /
  - fill: { label: E-mailadres, value: sanne@rietvoorn.example }
  - fill: { label: Wachtwoord, value: snoek-in-het-riet }
  - click: Inloggen
  - click: { text: Wijzigen, within: { role: row, name: Molensloot } }
  - fill: { label: Lengte in cm, value: "86" }
  - click: Opslaan
  - expect: Vangst gewijzigd

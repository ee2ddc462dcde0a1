name: een lid meldt een vangst
steps:
  - open: /
  - fill: { label: E-mailadres, value: joris@rietvoorn.example }
  - fill: { label: Wachtwoord, value: karper-bij-nacht }
  - click: Inloggen
  - click: Vangst melden
  - select: { label: Vissoort, value: Snoek }
  - fill: { label: Lengte in cm, value: "92,5" }
  - fill: { label: Datum, value: 03-08-2024 }
  - fill: { label: Stek, value: Achter het gemaal }
  - check: Teruggezet
  - click: Opslaan
  - expect: Vangst gemeld

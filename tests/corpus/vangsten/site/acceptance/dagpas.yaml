name: een lid stuurt een gast een dagpas
steps:
  - open: /
  - fill: { label: E-mailadres, value: joris@rietvoorn.example }
  - fill: { label: Wachtwoord, value: karper-bij-nacht }
  - click: Inloggen
  - click: Dagpas
  - fill: { label: E-mailadres van je gast, value: femke@gast.example }
  - fill: { label: Visdag, value: 07-09-2035 }
  - fill: { label: Aantal hengels, value: "2" }
  - click: Pas versturen
  - expect: De dagpas is verstuurd

steps:
  - open: /inloggen
  - fill: { label: E-mailadres, value: joris@post.example }
  - fill: { label: Wachtwoord, value: tennisbal-18 }
  - click: Inloggen

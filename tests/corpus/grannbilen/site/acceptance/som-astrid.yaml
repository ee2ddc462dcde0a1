steps:
  - open: /logga-in
  - fill: { label: E-post, value: astrid@lindgarden.example }
  - fill: { label: Lösenord, value: kanelbulle7 }
  - click: { role: button, name: Logga in }

steps:
  - open: /logga-in
  - fill: { label: E-post, value: bjorn@lindgarden.example }
  - fill: { label: Lösenord, value: midsommar24 }
  - click: { role: button, name: Logga in }

name: Halina przypomina o zwrocie
steps:
  - open: /logowanie
  - fill: { label: Login, value: halina }
  - fill: { label: Hasło, value: nagietek-61 }
  - click: Zaloguj
  - click: Zeszyt gospodarza
  - click: { text: Przypomnij, within: { role: row, name: Taczka } }
  - expect: Przypomnienie wysłane

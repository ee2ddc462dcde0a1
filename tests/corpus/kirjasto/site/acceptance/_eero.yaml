steps:
  - open: /kirjaudu
  - fill: { label: Tunnus, value: eero }
  - fill: { label: Salasana, value: saunavihta-5 }
  - click: Kirjaudu sisään

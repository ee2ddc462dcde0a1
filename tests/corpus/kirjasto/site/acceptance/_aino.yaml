steps:
  - open: /kirjaudu
  - fill: { label: Tunnus, value: aino }
  - fill: { label: Salasana, value: mustikka-71 }
  - click: Kirjaudu sisään

name: Aino hakee porakonetta
steps:
  - include: _aino.yaml
  - fill: { label: Hakusana, value: pora }
  - click: { role: button, name: Hae }
  - expect: { text: Akkuporakone, no_text: Sieniopas }

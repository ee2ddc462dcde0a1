name: Aino uusii kirjalainan
steps:
  - include: _aino.yaml
  - click: Omat lainat
  - click: { text: Uusi laina, within: { role: row, name: Seitsemän veljestä } }
  - expect: Laina on uusittu

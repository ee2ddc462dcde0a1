name: Eero palauttaa sienioppaan
steps:
  - include: _eero.yaml
  - click: Omat lainat
  - click: { text: Palauta, within: { role: row, name: Sieniopas } }
  - select: { label: Kunto, value: Kulunut }
  - click: Vahvista palautus
  - expect: Kiitos palautuksesta

name: Eero kysyy Kalevalasta
steps:
  - include: _eero.yaml
  - click: Kalevala
  - fill: { label: Kysymys, value: "Onko kirjassa sanaselitykset?" }
  - click: Lähetä kysymys
  - expect: Kysymys lähti omistajalle

name: Aino vaihtaa puhelinnumeronsa
steps:
  - include: _aino.yaml
  - click: Omat tiedot
  - fill: { label: Puhelin, value: 045 123 9876 }
  - click: Tallenna
  - expect: Tiedot on tallennettu
  - expect: { label: Puhelin, value: 045 123 9876 }

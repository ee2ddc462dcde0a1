name: Aino lainaa ruuvipuristimia
steps:
  - include: _aino.yaml
  - click: Ruuvipuristin
  - fill: { label: Kappalemäärä, value: 3 }
  - select: { label: Laina-aika, value: Kaksi viikkoa }
  - click: { role: button, name: Lainaa }
  - expect: { text: [Laina on kirjattu, Ruuvipuristin] }

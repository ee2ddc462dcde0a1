name: Joris maakt een afspraak voor Minoes
steps:
  - include: _joris.yaml
  - click: Afspraken
  - select: { label: Huisdier, value: Minoes }
  - select: { label: Tijdstip, value: "2031-05-13 14:00" }
  - fill: { label: Reden van het bezoek, value: Eet slecht }
  - click: Inplannen
  - expect: { text: [De afspraak staat gepland, Eet slecht] }

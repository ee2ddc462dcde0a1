name: Joris zegt een afspraak af
steps:
  - include: _joris.yaml
  - click: Afspraken
  - click: { text: Afzeggen, within: { role: row, name: Controle heup } }
  - expect: { text: De afspraak is afgezegd, no_text: Controle heup }

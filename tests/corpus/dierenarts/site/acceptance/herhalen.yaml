name: Joris vraagt een herhaalrecept aan
steps:
  - include: _joris.yaml
  - click: Recepten
  - click: { text: Herhalen, within: { role: row, name: Meloxicam } }
  - expect: Uw aanvraag is ontvangen

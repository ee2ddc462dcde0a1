name: Joris geeft een nieuw gewicht door
steps:
  - include: _joris.yaml
  - click: { text: Wijzigen, within: { role: row, name: Bobbie } }
  - fill: { label: Gewicht in kg, value: "19,5" }
  - click: Opslaan
  - expect: { text: [De gegevens zijn opgeslagen, "19,5 kg"] }

name: Joris bekijkt het dossier van Bobbie
steps:
  - include: _joris.yaml
  - click: { text: Dossier, within: { role: row, name: Bobbie } }
  - expect: { text: [Dossier van Bobbie, Meloxicam] }

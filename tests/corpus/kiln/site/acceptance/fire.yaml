name: the manager marks a piece as fired
steps:
  - open: /
  - fill: { label: Email, value: greta@kiln.example }
  - fill: { label: Password, value: stoneware-greta }
  - click: Sign in
  - expect: Welcome
  - click: { text: Mark fired, within: { role: row, name: Tall vase } }
  - expect: Marked as fired

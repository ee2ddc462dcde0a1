name: a potter corrects a weight
steps:
  - open: /
  - fill: { label: Email, value: noor@kiln.example }
  - fill: { label: Password, value: stoneware-noor }
  - click: Sign in
  - expect: Welcome
  - click: { text: Edit, within: { role: row, name: Salad bowl } }
  - fill: { label: Weight in grams, value: 980 }
  - click: Save piece
  - expect: Piece updated

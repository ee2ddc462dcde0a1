name: a potter books a piece
steps:
  - open: /
  - fill: { label: Email, value: noor@kiln.example }
  - fill: { label: Password, value: stoneware-noor }
  - click: Sign in
  - expect: Welcome
  - fill: { label: Title, value: Teapot }
  - select: { label: Firing, value: Raku }
  - fill: { label: Weight in grams, value: 740 }
  - fill: { label: Needed by, value: 2035-06-12 }
  - click: Save piece
  - expect: Piece booked

name: a potter withdraws a piece
steps:
  - open: /
  - fill: { label: Email, value: felix@kiln.example }
  - fill: { label: Password, value: stoneware-felix }
  - click: Sign in
  - expect: Welcome
  - click: { text: Withdraw, within: { role: row, name: Garden lantern } }
  - expect: Piece withdrawn

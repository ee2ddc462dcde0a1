name: Priya offers a shift
steps:
  - open: /login
  - fill: { label: Email, value: priya@grocer.example }
  - fill: { label: Password, value: priya-rota }
  - click: Sign in
  - click: { text: Offer, within: { role: row, name: Bakery } }
  - fill: { label: Reason, value: Moving house that morning }
  - click: Post offer
  - expect: { text: [Your shift is on the board, Bakery] }

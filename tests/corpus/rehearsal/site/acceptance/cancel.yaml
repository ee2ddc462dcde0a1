name: the Moths cancel a session
steps:
  - open: /
  - fill: { label: Login, value: moths }
  - fill: { label: Password, value: fuzz-pedal-9 }
  - click: Sign in
  - click: { role: button, name: Cancel, within: { role: row, name: The Booth } }
  - dialog: accept
  - expect: Session cancelled and refunded

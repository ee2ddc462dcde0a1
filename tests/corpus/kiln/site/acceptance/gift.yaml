name: a potter gives credit to a friend
steps:
  - open: /
  - fill: { label: Email, value: noor@kiln.example }
  - fill: { label: Password, value: stoneware-noor }
  - click: Sign in
  - expect: Welcome
  - fill: { label: Recipient, value: felix@kiln.example }
  - fill: { label: Amount, value: 12.50 }
  - click: Send credit
  - expect: Credit sent

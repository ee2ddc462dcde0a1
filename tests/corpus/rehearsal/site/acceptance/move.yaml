name: the brass band moves a session
steps:
  - open: /
  - fill: { label: Login, value: brass }
  - fill: { label: Password, value: low-tuba-44 }
  - click: Sign in
  - click: { text: Move, within: { role: row, name: The Vault } }
  - fill: { label: New date, value: 2031-05-20 }
  - select: { label: New start, value: "17:00" }
  - click: Move session
  - expect: { text: [Session moved, 2031-05-20] }

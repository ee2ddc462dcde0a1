name: the desk adds credit
steps:
  - open: /
  - fill: { label: Login, value: desk }
  - fill: { label: Password, value: front-desk-3 }
  - click: Sign in
  - click: Accounts
  - select: { label: Band, value: Sunday Static }
  - fill: { label: Amount paid, value: 42.50 }
  - click: Add credit
  - expect: Credit added

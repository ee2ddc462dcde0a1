steps:
  - open: /login
  - fill: { label: User name, value: noor }
  - fill: { label: Password, value: ledger-lamp-71 }
  - click: Sign in

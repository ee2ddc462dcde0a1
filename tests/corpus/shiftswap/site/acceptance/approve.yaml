name: Grace approves a swap
steps:
  - open: /login
  - fill: { label: Email, value: grace@grocer.example }
  - fill: { label: Password, value: grace-rota }
  - click: Sign in
  - click: Approvals
  - click: { role: button, name: Approve }
  - expect: { text: [Swap approved, Nothing is waiting] }

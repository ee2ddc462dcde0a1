name: Tom takes a shift
steps:
  - open: /login
  - fill: { label: Email, value: tom@grocer.example }
  - fill: { label: Password, value: tom-rota }
  - click: Sign in
  - click: Swap board
  - click: Take shift
  - expect: A manager will confirm the swap

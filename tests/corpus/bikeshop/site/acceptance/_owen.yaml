steps:
  - open: "/#/signin"
  - fill: { label: Email, value: owen@spokes.example }
  - fill: { label: Password, value: truing-stand }
  - click: { role: button, name: Sign in }
  - expect: Hello

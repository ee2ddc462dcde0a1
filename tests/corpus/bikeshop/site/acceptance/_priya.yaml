steps:
  - open: "/#/signin"
  - fill: { label: Email, value: priya@example.com }
  - fill: { label: Password, value: gravel-2024 }
  - click: { role: button, name: Sign in }
  - expect: Hello

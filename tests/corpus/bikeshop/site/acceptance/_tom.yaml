steps:
  - open: "/#/signin"
  - fill: { label: Email, value: tom@example.com }
  - fill: { label: Password, value: fixie-life }
  - click: { role: button, name: Sign in }
  - expect: Hello

name: Priya changes her phone number
steps:
  - include: _priya.yaml
  - click: Account
  - fill: { label: Phone, value: 07700 900987 }
  - click: Save details
  - expect: Details saved
  - expect: { label: Phone, value: 07700 900987 }

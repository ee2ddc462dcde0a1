name: an owner records a dose
steps:
  - open: /
  - fill: { label: Email, value: priya@petmeds.example }
  - fill: { label: Password, value: biscuit-walkies }
  - click: Sign in
  - expect: Medication plan
  - click: { text: Give dose, within: { role: row, name: Omeprazole } }
  - expect: Dose recorded

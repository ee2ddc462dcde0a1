name: an owner sends the plan to the sitter
steps:
  - open: /
  - fill: { label: Email, value: priya@petmeds.example }
  - fill: { label: Password, value: biscuit-walkies }
  - click: Sign in
  - expect: Medication plan
  - expect: Meloxicam
  - click: Send plan to sitter
  - expect: Plan sent

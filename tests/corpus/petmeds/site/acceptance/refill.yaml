name: the vet approves a refill
steps:
  - open: /
  - fill: { label: Email, value: vet@petmeds.example }
  - fill: { label: Password, value: cold-stethoscope }
  - click: Sign in
  - expect: Medication plan
  - click: Vet desk
  - click: { text: Approve, within: { role: row, name: Gabapentin } }
  - expect: Refill approved

name: an owner changes a dose
steps:
  - open: /
  - fill: { label: Email, value: priya@petmeds.example }
  - fill: { label: Password, value: biscuit-walkies }
  - click: Sign in
  - expect: Medication plan
  - click: { text: Edit, within: { role: row, name: Carprofen } }
  - fill: { label: Dose in mg, value: "20" }
  - click: Save
  - expect: Treatment updated

name: an owner adds a treatment
steps:
  - open: /
  - fill: { label: Email, value: tomas@petmeds.example }
  - fill: { label: Password, value: juniper-purrs }
  - click: Sign in
  - expect: Medication plan
  - expect: Methimazole
  - click: New treatment
  - fill: { label: Pet, value: Juniper }
  - fill: { label: Drug, value: Amoxicillin }
  - fill: { label: Dose in mg, value: "62.5" }
  - select: { label: Schedule, value: Twice a day }
  - fill: { label: Last day, value: 2035-04-09 }
  - click: Save
  - expect: Treatment added

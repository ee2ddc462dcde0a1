name: the Moths book the Loft with drums
steps:
  - open: /
  - fill: { label: Login, value: moths }
  - fill: { label: Password, value: fuzz-pedal-9 }
  - click: Sign in
  - click: Book a room
  - select: { label: Room, value: The Loft }
  - fill: { label: Date, value: 2031-06-03 }
  - select: { label: Start, value: "18:00" }
  - fill: { label: Hours, value: 3 }
  - check: Hire the drum kit
  - click: Confirm booking
  - expect: { text: [was taken from your credit, 2031-06-03] }

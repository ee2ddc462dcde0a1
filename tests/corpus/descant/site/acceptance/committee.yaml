name: Miriam schedules a rehearsal and confirms a payment
steps:
  - open: /login
  - fill: { label: Email, value: miriam@choir.example }
  - fill: { label: Password, value: downbeat-44 }
  - click: Sign in
  - fill: { label: Title, value: Dress rehearsal }
  - fill: { label: Date, value: 2031-04-02 }
  - fill: { label: Length in minutes, value: 150 }
  - fill: { label: Venue, value: Town hall }
  - click: Schedule
  - expect: { text: [Rehearsal scheduled, Dress rehearsal] }
  - click: Dues
  - click: { text: Confirm, within: { role: row, name: PN-SPRING } }
  - expect: Payment confirmed

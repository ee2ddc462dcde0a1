name: Owen replies to a rehearsal and moves to the basses
steps:
  - open: /login
  - fill: { label: Email, value: owen@choir.example }
  - fill: { label: Password, value: top-b-flat }
  - click: Sign in
  - click: { text: Arriving late, within: { role: row, name: Tallis } }
  - expect: Reply saved
  - click: Members
  - expect: Priya Nair
  - select: { label: Voice, value: bass }
  - click: Save details
  - expect: Details saved

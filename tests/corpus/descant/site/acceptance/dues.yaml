name: Priya withdraws a duplicate and reports a payment
steps:
  - open: /login
  - fill: { label: Email, value: priya@choir.example }
  - fill: { label: Password, value: fermata-68 }
  - click: Sign in
  - click: Dues
  - click: { text: Withdraw, within: { role: row, name: Duplicate entry } }
  - expect: { text: Payment withdrawn, no_text: Duplicate entry }
  - fill: { label: Amount, value: 22.50 }
  - select: { label: Paid by, value: cheque }
  - fill: { label: Reference, value: Cheque 000412 }
  - click: Report payment
  - expect: { text: [Payment reported, Cheque 000412] }

name: a guest looks at the food
steps:
  - open: /
  - click: Food
  - expect: { text: This week's dishes }
---
name: a guest checks the hours
steps:
  - open: /
  - click: Hours
  - expect: { text: When we are open }
---
name: a guest books a table
steps:
  - open: /
  - click: Reservations
  - fill: { label: Name, value: Grace }
  - fill: { label: Email, value: grace@example.com }
  - fill: { label: Date, value: 2031-03-05 }
  - select: { label: Time, value: "19:30" }
  - fill: { label: Guests, value: 4 }
  - click: Book now
  - expect: { text: Your table is booked }

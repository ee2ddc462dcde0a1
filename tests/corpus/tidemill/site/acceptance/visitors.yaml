name: a teacher writes to the museum
steps:
  - open: /
  - click: Contact
  - fill: { label: Your name, value: Helen Okafor }
  - fill: { label: Email address, value: helen@example.org }
  - select: { label: Topic, value: School visits }
  - fill: { label: Message, value: Could we bring a class of thirty in May? }
  - click: Send message
  - expect: We have your message
---
name: a family reserves a tour
steps:
  - open: /
  - click: Visit
  - click: Reserve a tour
  - fill: { label: Your name, value: Tom Reyes }
  - fill: { label: Email address, value: tom@example.org }
  - fill: { label: Date, value: 2031-06-14 }
  - select: { label: Tour, value: "Midday, 13:00" }
  - fill: { label: Adults, value: 2 }
  - fill: { label: Children, value: 3 }
  - expect: "Total: £27.50"
  - click: Reserve places
  - expect: Your places are reserved
---
name: a visitor joins the newsletter
steps:
  - open: /
  - click: Newsletter
  - fill: { label: Email address, value: "mina-${unique}@example.org" }
  - check: Every quarter
  - check: The museum may email me
  - click: Sign up
  - expect: You are on the list
---
name: a visitor looks up an object
steps:
  - open: /
  - fill: { label: Find an object, value: clock }
  - click: { role: button, name: Search }
  - click: Tide clock
  - expect: Made in 1790

name: a visitor reads about the studio
steps:
  - open: /
  - click: About
  - expect: { text: four gardeners }
---
name: a visitor compares the plans
steps:
  - open: /
  - click: Pricing
  - expect: { text: Plans and prices }
---
name: a visitor sends a message
steps:
  - open: /
  - click: Contact
  - fill: { label: Name, value: Ada }
  - fill: { label: Email, value: "ada-${unique}@example.com" }
  - select: { label: Topic, value: Sales }
  - fill: { label: Message, value: Do you plant roofs in winter? }
  - click: { role: button, name: Send }
  - expect: { text: Thank you }

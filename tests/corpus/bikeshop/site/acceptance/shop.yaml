name: Priya adds inner tubes to her basket
steps:
  - include: _priya.yaml
  - click: Inner tube
  - fill: { label: Quantity, value: 3 }
  - click: Add to basket
  - expect: Added to your basket
  - click: { role: link, name: Basket }
  - expect: { text: [Subtotal, Inner tube] }
---
name: Tom has his order posted to work
steps:
  - include: _tom.yaml
  - click: { role: link, name: Basket }
  - select: { label: Delivery, value: post }
  - fill: { label: Send to, value: "Unit 5, Bath Road, Stroud" }
  - click: Place order
  - expect: { text: [Thank you for your order, Brake pads] }
---
name: Priya looks up her orders
steps:
  - include: _priya.yaml
  - click: My orders
  - expect: { text: [Order history, Track pump] }
---
name: Tom reviews the inner tube
steps:
  - include: _tom.yaml
  - click: Inner tube
  - select: { label: Rating, value: 4 }
  - fill: { label: Your review, value: Holds air for weeks }
  - click: Post review
  - expect: { text: [Thanks for your review, Holds air for weeks] }
---
name: Owen books in a delivery of lights
steps:
  - include: _owen.yaml
  - click: Front light
  - fill: { label: Units received, value: 6 }
  - click: Book in delivery
  - expect: { text: [Delivery booked in, 10 in stock] }

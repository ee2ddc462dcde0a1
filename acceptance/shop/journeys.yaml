name: a visitor fills a cart
steps:
  - open: /
  - click: Add Assam
  - expect: { url: /cart, text: One tin of Assam }
---
name: a visitor places an order
steps:
  - open: /
  - click: Add Sencha
  - fill: { label: Email, value: "ada-${unique}@example.com" }
  - fill: { label: Address, value: 12 Mill Lane }
  - click: Place order
  - expect: { text: "Sencha, on its way to 12 Mill Lane" }
---
name: checkouts that overlap make one order
steps:
  - open: /
  - click: Add Oolong
  - request:
      method: POST
      path: /checkout
      form: { email: "ada-${unique}@example.com", address: 12 Mill Lane }
      concurrent: 5
  - expect: { status: 200 }
  - click: Orders
  - expect: { css: .order, count: 1 }
  # The stock tells one order from several that are listed as one. No other journey buys Oolong.
  - click: Teas
  - expect: { text: 59 tins left }

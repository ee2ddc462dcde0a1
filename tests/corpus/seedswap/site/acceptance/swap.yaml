name: Tom offers seeds
steps:
  - include: as-tom.yaml
  - click: Offer seeds
  - fill: { label: Variety, value: Bronze fennel }
  - select: { label: Kind, value: Herb }
  - fill: { label: Packets to spare, value: 12 }
  - fill: { label: Harvest year, value: 2022 }
  - click: Publish
  - expect: { text: [Your seeds are listed, Bronze fennel] }
---
name: Tom finds tomatoes and asks for some
steps:
  - include: as-tom.yaml
  - fill: { label: Look for, value: tomato }
  - click: Search
  - expect: { text: Sungold tomato, no_text: Lemon basil }
  - click: { role: button, name: Ask, within: { role: row, name: Sungold tomato } }
  - fill: { label: Packets wanted, value: 2 }
  - click: Send request
  - expect: Request sent
---
name: Maya accepts a request
steps:
  - include: as-maya.yaml
  - click: Requests
  - click: Accept
  - expect: { text: [Request accepted, 2 Castle View] }
---
name: Maya withdraws a listing
steps:
  - include: as-maya.yaml
  - click: { text: Withdraw, within: { role: row, name: Lemon basil } }
  - expect: { text: Listing withdrawn, no_text: Lemon basil }
---
name: Tom changes his address
steps:
  - include: as-tom.yaml
  - click: Profile
  - fill: { label: Postal address, value: "7 Bridge Street, Clun" }
  - click: Save
  - expect: Profile saved

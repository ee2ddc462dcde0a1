name: Björn bokar Volvon
steps:
  - include: som-bjorn.yaml
  - click: Bokningar
  - select: { label: Bil, value: Volvo V60 }
  - fill: { label: Dag, value: 2031-05-24 }
  - fill: { label: Från klockan, value: 10 }
  - fill: { label: Till klockan, value: 15 }
  - fill: { label: Syfte, value: Hämta soffa }
  - click: Boka bilen
  - expect: { text: [Bokningen är klar, Hämta soffa] }
---
name: Astrid avbokar
steps:
  - include: som-astrid.yaml
  - click: Bokningar
  - click: { text: Avboka, within: { role: row, name: Plantskolan } }
  - dialog: accept
  - expect: { text: Bokningen är avbokad, no_text: Plantskolan }

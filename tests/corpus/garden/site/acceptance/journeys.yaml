name: sowing calendar
steps:
  - open: /
  - click: Sowing calendar
  - expect: { text: What to sow when }
---
name: add a plant
steps:
  - open: /login.php
  - fill: { label: Username, value: rosa }
  - fill: { label: Password, value: runner-beans-42 }
  - click: Continue
  - click: Add a plant
  - fill: { label: Name, value: Courgette }
  - select: { label: Bed, value: South bed }
  - fill: { label: Quantity, value: "3" }
  - click: Plant it
  - expect: { text: Plant added }
---
name: edit notes
steps:
  - open: /login.php
  - fill: { label: Username, value: rosa }
  - fill: { label: Password, value: runner-beans-42 }
  - click: Continue
  - click: Tomato
  - fill: { label: Notes, value: Feed every week }
  - click: Save
  - expect: { text: Notes saved }
---
name: remove a plant
steps:
  - open: /login.php
  - fill: { label: Username, value: rosa }
  - fill: { label: Password, value: runner-beans-42 }
  - click: Continue
  - click: Mint
  - click: Dig up
  - expect: { text: Plant removed }

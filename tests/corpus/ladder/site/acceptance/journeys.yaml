name: record a result
steps:
  - open: /
  - select: { label: Winner, value: Tomas }
  - select: { label: Opponent, value: Wen }
  - fill: { label: Points conceded, value: 7 }
  - click: Record
  - expect: Result recorded
---
name: join the ladder
steps:
  - open: /
  - fill: { label: Name, value: "Sam ${unique}" }
  - fill: { label: Email, value: sam@example.com }
  - click: Join
  - expect: Welcome
---
name: see past matches
steps:
  - open: /
  - click: Past matches
  - expect: Wen beat Ines
---
name: read the rules
steps:
  - open: /
  - click: Rules
  - expect: How we play

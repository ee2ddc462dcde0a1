name: the brass band looks at a day in the diary
steps:
  - open: /
  - fill: { label: Login, value: brass }
  - fill: { label: Password, value: low-tuba-44 }
  - click: Sign in
  - click: Diary
  - fill: { label: Day, value: 2031-05-12 }
  - click: Show
  - expect: { text: [The Vault, "18:00 to 20:00", The Loft] }

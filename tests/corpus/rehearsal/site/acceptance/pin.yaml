name: the Moths pin up a notice
steps:
  - open: /
  - fill: { label: Login, value: moths }
  - fill: { label: Password, value: fuzz-pedal-9 }
  - click: Sign in
  - click: Noticeboard
  - select: { label: Kind, value: Gig }
  - fill: { label: Headline, value: Moths at the Greystones }
  - fill: { label: Details, value: Doors at eight and a fiver in }
  - click: Pin it up
  - expect: { text: [Your notice is up, Moths at the Greystones] }

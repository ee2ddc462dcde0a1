name: the brass band takes down a notice
steps:
  - open: /
  - fill: { label: Login, value: brass }
  - fill: { label: Password, value: low-tuba-44 }
  - click: Sign in
  - click: Noticeboard
  - click: { text: Take down, within: { role: row, name: Music stands } }
  - expect: { text: Notice taken down, no_text: Music stands }

name: a visitor who cannot sign in finds help
steps:
  - open: /
  - click: Sign in
  - click: Help
  - expect: { text: Common questions }
---
name: a user writes a note
steps:
  - open: /account/login
  - fill: { label: Username, value: ada }
  - fill: { label: Password, value: plum-orchard-7 }
  - click: Continue
  - click: New note
  - fill: { label: Title, value: Shopping }
  - fill: { label: Text, value: Eggs and flour }
  - click: Save
  - expect: { text: Note saved }
---
name: a user signs in and out
steps:
  - open: /
  - click: Sign in
  - fill: { label: Username, value: ada }
  - fill: { label: Password, value: plum-orchard-7 }
  - click: Continue
  - expect: { text: Your notes }
  - click: Sign out
  - expect: { text: You are signed out }

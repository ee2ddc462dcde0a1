name: open a ticket
steps:
  - open: /
  - fill: { label: Subject, value: Laptop will not charge }
  - fill: { label: Your email, value: sam@example.com }
  - click: Open ticket
  - expect: { text: we have opened ticket }
---
name: close a ticket
steps:
  - open: /
  - click: "Close #2"
  - expect: { text: is closed }
---
name: read the help and search
steps:
  - open: /
  - click: Help
  - expect: { text: Common questions }
  - click: Find a ticket
  - fill: { label: Keyword, value: printer }
  - click: Go
  - expect: { text: Printer jams }
---
name: upload a log
steps:
  - open: /logs
  - upload: { label: Log file, file: files/spooler.txt }
  - click: Upload
  - expect: { text: Upload complete }

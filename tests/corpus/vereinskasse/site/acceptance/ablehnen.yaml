name: Gudrun lehnt eine Auslage ab
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: gudrun@tsv-eichenau.example }
  - fill: { label: Passwort, value: Saldo-1908 }
  - click: Anmelden
  - click: Freigaben
  - fill: { label: Vermerk, value: Der Beleg fehlt, within: { role: row, name: Blumen } }
  - click: { text: Ablehnen, within: { role: row, name: Blumen } }
  - expect: { text: Die Auslage wurde abgelehnt, no_text: Blumen Siegerehrung }

name: Gudrun erinnert an einen Beitrag
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: gudrun@tsv-eichenau.example }
  - fill: { label: Passwort, value: Saldo-1908 }
  - click: Anmelden
  - click: Beiträge
  - click: { text: Erinnern, within: { role: row, name: Platzumlage } }
  - expect: Die Erinnerung wurde verschickt

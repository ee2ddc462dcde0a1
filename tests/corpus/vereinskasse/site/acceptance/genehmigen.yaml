name: Gudrun genehmigt eine Auslage
steps:
  - open: /anmelden
  - fill: { label: E-Mail, value: gudrun@tsv-eichenau.example }
  - fill: { label: Passwort, value: Saldo-1908 }
  - click: Anmelden
  - click: Freigaben
  - click: { text: Genehmigen, within: { role: row, name: Eckfahnen } }
  - expect: { text: Die Auslage wurde genehmigt, no_text: Eckfahnen }
  - click: Kassenbuch
  - expect: Erstattung Eckfahnen

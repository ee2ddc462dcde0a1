name: Paolo annulla la crostata
steps:
  - open: /accedi.php
  - fill: { label: Email, value: paolo@forno.example }
  - fill: { label: Password, value: grissino-77 }
  - click: Entra
  - click: Le mie prenotazioni
  - click: { text: Annulla, within: { role: row, name: Crostata } }
  - expect: Prenotazione annullata

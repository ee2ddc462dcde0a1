name: Giulia cambia numero di telefono
steps:
  - open: /accedi.php
  - fill: { label: Email, value: giulia@forno.example }
  - fill: { label: Password, value: rosetta-2020 }
  - click: Entra
  - click: I miei dati
  - fill: { label: Telefono, value: 339 8887766 }
  - click: Salva
  - expect: Dati aggiornati

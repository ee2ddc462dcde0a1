name: Giulia prenota la focaccia
steps:
  - open: /accedi.php
  - fill: { label: Email, value: giulia@forno.example }
  - fill: { label: Password, value: rosetta-2020 }
  - click: Entra
  - click: Focaccia genovese
  - fill: { label: Quantità, value: 3 }
  - select: { label: Giorno di ritiro, value: sabato }
  - fill: { label: Note e allergie, value: Senza sesamo per favore }
  - click: Conferma
  - expect: { text: [Prenotazione ricevuta, Focaccia genovese] }

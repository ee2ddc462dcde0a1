name: Rosa sforna i cornetti e ritocca un prezzo
steps:
  - open: /accedi.php
  - fill: { label: Email, value: rosa@forno.example }
  - fill: { label: Password, value: lievito-madre }
  - click: Entra
  - click: Banco
  - click: { text: Sfornato, within: { role: row, name: Cornetto } }
  - expect: Pronto per il ritiro
  - click: Listino
  - select: { label: Prodotto, value: Focaccia genovese }
  - fill: { label: Nuovo prezzo, value: "3,80" }
  - click: Aggiorna
  - expect: Prezzo aggiornato

name: Anna meldet einen Zählerstand
steps:
  - include: als-anna.yaml
  - click: S-40117
  - fill: { label: Zählerstand, value: 19485 }
  - fill: { label: Abgelesen am, value: 2024-07-01 }
  - click: Stand melden
  - expect: { text: [Ihr Zählerstand ist eingegangen, 19485 kWh] }
---
name: Anna nimmt eine Meldung zurück
steps:
  - include: als-anna.yaml
  - click: G-22904
  - click: { text: Zurücknehmen, within: { role: row, name: 30.06.2024 } }
  - expect: { text: Die Meldung wurde zurückgenommen, no_text: 8123 }
---
name: Bernd ändert seinen Abschlag
steps:
  - include: als-bernd.yaml
  - click: Abschlag für Strom ändern
  - fill: { label: Betrag in Euro, value: "72,50" }
  - select: { label: Zahltag, value: Monatsmitte }
  - click: Übernehmen
  - expect: Ihr Abschlag wurde geändert
---
name: Bernd fragt zur Rechnung nach
steps:
  - include: als-bernd.yaml
  - click: Kontakt
  - select: { label: Thema, value: Rechnung }
  - fill: { label: Ihre Nachricht, value: Wann wird mein Guthaben ausgezahlt? }
  - click: Absenden
  - expect: Ihre Nachricht ist unterwegs
---
name: Anna ändert ihre Daten
steps:
  - include: als-anna.yaml
  - click: Meine Daten
  - fill: { label: Festnetz, value: 05551 7788 }
  - select: { label: Rechnung, value: per E-Mail }
  - click: Speichern
  - expect: Ihre Daten wurden gespeichert

name: Astrid skriver in en resa
steps:
  - include: som-astrid.yaml
  - click: Ny resa
  - select: { label: Bil, value: Renault Zoe }
  - fill: { label: Datum, value: 2026-03-14 }
  - fill: { label: Mätare vid start, value: 21031 }
  - fill: { label: Mätare vid slut, value: 21078 }
  - fill: { label: Utlägg för bränsle (kr), value: "86,50" }
  - fill: { label: Ärende, value: Storhandling }
  - click: Spara resan
  - expect: { text: [Resan är sparad, Storhandling] }
---
name: Björn ser sitt saldo och anmäler ett fel
steps:
  - include: som-bjorn.yaml
  - click: Mitt saldo
  - expect: Att betala
  - click: Felanmälan
  - fill: { label: "Vad är fel?", value: Vänster halvljus är trasigt }
  - click: Skicka anmälan
  - expect: Tack!

name: Eero tarjoaa lehtiharavat lainaan
steps:
  - include: _eero.yaml
  - click: Omat tavarat
  - fill: { label: Nimi, value: Lehtiharava }
  - select: { label: Laji, value: Piha ja puutarha }
  - fill: { label: Määrä, value: 2 }
  - fill: { label: Pantti euroina, value: "7,50" }
  - fill: { label: Kuvaus, value: Leveä ja kevyt }
  - click: Lisää tavara
  - expect: { text: [Tavara on lisätty, Lehtiharava] }

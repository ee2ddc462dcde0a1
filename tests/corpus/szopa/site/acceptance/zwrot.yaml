name: Zofia przedłuża taczkę i oddaje sekator
steps:
  - open: /logowanie
  - fill: { label: Login, value: zofia }
  - fill: { label: Hasło, value: koperek-22 }
  - click: Zaloguj
  - click: Moje wypożyczenia
  - click: { text: Przedłuż, within: { role: row, name: Taczka } }
  - expect: Przedłużono o tydzień
  - click: { text: Oddaj, within: { role: row, name: Sekator } }
  - expect: { text: Dziękujemy za zwrot, no_text: Sekator }

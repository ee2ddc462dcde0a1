name: Marek wyszukuje i wypożycza szpadle
steps:
  - open: /logowanie
  - fill: { label: Login, value: marek }
  - fill: { label: Hasło, value: rabarbar-14 }
  - click: Zaloguj
  - fill: { label: Nazwa narzędzia, value: szpa }
  - click: Szukaj
  - expect: { text: Szpadel, no_text: Kosiarka }
  - click: Szpadel
  - fill: { label: Liczba sztuk, value: 2 }
  - select: { label: Okres, value: tydzień }
  - fill: { label: Uwagi, value: Do kopania kompostu }
  - click: { role: button, name: Wypożycz }
  - expect: { text: [Wypożyczenie zapisane, Szpadel] }

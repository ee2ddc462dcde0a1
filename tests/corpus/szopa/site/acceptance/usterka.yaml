name: Marek zgłasza usterkę
steps:
  - open: /logowanie
  - fill: { label: Login, value: marek }
  - fill: { label: Hasło, value: rabarbar-14 }
  - click: Zaloguj
  - click: Usterki
  - select: { label: Narzędzie, value: Grabie }
  - fill: { label: Opis usterki, value: Pęknięty trzonek }
  - check: Grozi wypadkiem
  - click: Zgłoś
  - expect: Zgłoszenie trafiło do gospodarza

name: gönüllü bisiklet masasından iş alır
steps:
  - open: /giris
  - fill: { label: Kullanıcı adı, value: murat }
  - fill: { label: Parola, value: murat-tornavida }
  - click: Oturum aç
  - select: { label: Masa, value: Bisiklet }
  - click: Süz
  - expect: { text: Katlanır bisiklet, no_text: Yün palto }
  - click: Üstlen
  - expect: İş artık sizde.

name: ziyaretçi kaydına not düşer
steps:
  - open: /giris
  - fill: { label: Kullanıcı adı, value: can }
  - fill: { label: Parola, value: can-tornavida }
  - click: Oturum aç
  - open: /isler/105
  - fill: { label: Notunuz, value: Yedek fren teli çantada. }
  - click: Not ekle
  - expect: { css: "#notlar", text: Yedek fren teli çantada. }

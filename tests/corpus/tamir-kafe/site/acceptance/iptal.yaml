name: ziyaretçi kaydını geri çeker
steps:
  - open: /giris
  - fill: { label: Kullanıcı adı, value: zeynep }
  - fill: { label: Parola, value: zeynep-tornavida }
  - click: Oturum aç
  - click: İşlerim
  - click: Yün palto
  - click: Kaydı geri çek
  - expect: Kaydınız geri çekildi.

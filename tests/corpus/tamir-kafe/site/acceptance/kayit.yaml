name: ziyaretçi eşyasını sıraya ekler
steps:
  - open: /giris
  - fill: { label: Kullanıcı adı, value: zeynep }
  - fill: { label: Parola, value: zeynep-tornavida }
  - click: Oturum aç
  - click: Eşya getir
  - fill: { label: Eşyanın adı, value: Mutfak taburesi }
  - select: { label: Tür, value: Ahşap eşya }
  - fill: { label: Arıza, value: Oturunca sallanıyor. }
  - click: Sıraya ekle
  - expect: { text: [Sıra numaranız, Mutfak taburesi] }

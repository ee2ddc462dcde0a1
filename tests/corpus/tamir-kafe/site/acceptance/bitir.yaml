name: gönüllü tamiri bitirir
steps:
  - open: /giris
  - fill: { label: Kullanıcı adı, value: ayse }
  - fill: { label: Parola, value: ayse-tornavida }
  - click: Oturum aç
  - click: İşlerim
  - click: Çay makinesi
  - select: { label: Sonuç, value: Kısmen onarıldı }
  - fill: { label: Süre (dakika), value: 35 }
  - fill: { label: Parça bedeli (TL), value: "42,50" }
  - click: İşi kapat
  - expect: İş kapatıldı

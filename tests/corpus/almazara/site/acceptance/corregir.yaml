name: una socia corrige una entrega
steps:
  - open: /entrar
  - fill: { label: Usuario, value: ines }
  - fill: { label: Contraseña, value: aceituna-ines }
  - click: Entrar
  - click: { text: Corregir, within: { role: row, name: La Solana } }
  - fill: { label: Kilos, value: 865 }
  - click: Guardar
  - expect: Entrega corregida

name: una socia registra una entrega
steps:
  - open: /entrar
  - fill: { label: Usuario, value: ines }
  - fill: { label: Contraseña, value: aceituna-ines }
  - click: Entrar
  - click: Nueva entrega
  - fill: { label: Finca, value: Haza del Río }
  - select: { label: Variedad, value: Arbequina }
  - fill: { label: Kilos, value: "1250,5" }
  - fill: { label: Fecha, value: 2024-11-20 }
  - click: Guardar
  - expect: Entrega registrada

name: un socio anula una entrega
steps:
  - open: /entrar
  - fill: { label: Usuario, value: tomas }
  - fill: { label: Contraseña, value: aceituna-tomas }
  - click: Entrar
  - click: { text: Anular, within: { role: row, name: Fuente Vieja } }
  - expect: Entrega anulada

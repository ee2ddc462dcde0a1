name: la oficina liquida una entrega
steps:
  - open: /entrar
  - fill: { label: Usuario, value: rosario }
  - fill: { label: Contraseña, value: aceituna-rosario }
  - click: Entrar
  - click: Oficina
  - click: { text: Liquidar, within: { role: row, name: Los Llanos } }
  - expect: Entrega liquidada

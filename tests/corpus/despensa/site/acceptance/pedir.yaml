name: Lucía pide aceite
steps:
  - include: _lucia.yaml
  - fill: { label: Unidades de Aceite de oliva, value: "2" }
  - click: { text: Pedir, within: { role: row, name: Aceite de oliva } }
  - expect: Pedido anotado
  - click: Mis pedidos
  - expect: { text: [pendiente, Aceite de oliva] }

name: Lucía anula un pedido
steps:
  - include: _lucia.yaml
  - click: Mis pedidos
  - click: Anular
  - expect: Pedido anulado

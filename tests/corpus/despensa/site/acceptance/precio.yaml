name: Teresa cambia un precio
steps:
  - include: _teresa.yaml
  - click: Caja
  - select: { label: Producto, value: Miel de brezo }
  - fill: { label: Nuevo precio, value: "8,25" }
  - click: Cambiar precio
  - expect: Precio actualizado
  - click: Tienda
  - expect: "8,25 €"

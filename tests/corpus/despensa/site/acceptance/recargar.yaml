name: Teresa recarga el saldo de Mateo
steps:
  - include: _teresa.yaml
  - click: Caja
  - select: { label: Socio, value: Mateo Ibáñez }
  - fill: { label: Importe en euros, value: "25" }
  - click: Recargar
  - expect: Recarga hecha

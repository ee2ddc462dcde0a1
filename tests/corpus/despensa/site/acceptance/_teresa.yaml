steps:
  - open: /
  - fill: { label: Usuario, value: teresa }
  - fill: { label: Contraseña, value: almacen-90 }
  - click: Entrar

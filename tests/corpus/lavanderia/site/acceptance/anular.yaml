name: Andrés anula un pedido
steps:
  - open: /entrar
  - fill: { label: Correo, value: andres@correo.example }
  - fill: { label: Contraseña, value: pinzas-48 }
  - click: Iniciar sesión
  - click: Pedido 107
  - click: Anular el pedido
  - expect: Pedido 107 anulado

name: Lucía busca sus pedidos entregados
steps:
  - open: /entrar
  - fill: { label: Correo, value: lucia@correo.example }
  - fill: { label: Contraseña, value: lavanda-21 }
  - click: Iniciar sesión
  - select: { label: Estado, value: Entregado }
  - click: Filtrar
  - expect: { text: Pedido 101, no_text: Pedido 106 }

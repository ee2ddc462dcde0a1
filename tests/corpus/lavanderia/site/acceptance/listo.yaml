name: Carmen da un pedido por listo
steps:
  - open: /entrar
  - fill: { label: Correo, value: carmen@laespuma.example }
  - fill: { label: Contraseña, value: almidon-77 }
  - click: Iniciar sesión
  - click: { role: button, name: Pasar a Listo, within: { role: row, name: Pedido 104 } }
  - expect: El pedido 104 pasa a Listo

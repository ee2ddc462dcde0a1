name: Carmen sube una tarifa
steps:
  - open: /entrar
  - fill: { label: Correo, value: carmen@laespuma.example }
  - fill: { label: Contraseña, value: almidon-77 }
  - click: Iniciar sesión
  - click: Tarifas
  - select: { label: Prenda, value: Pantalones }
  - fill: { label: Precio nuevo, value: "4,75" }
  - click: Cambiar el precio
  - expect: Tarifa actualizada

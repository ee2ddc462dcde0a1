name: Andrés comunica una incidencia
steps:
  - open: /entrar
  - fill: { label: Correo, value: andres@correo.example }
  - fill: { label: Contraseña, value: pinzas-48 }
  - click: Iniciar sesión
  - click: Pedido 102
  - click: Algo no está bien
  - select: { label: Motivo, value: Prenda dañada }
  - fill: { label: Qué ha pasado, value: El pantalón gris ha encogido }
  - click: Enviar
  - expect: Hemos recibido tu incidencia

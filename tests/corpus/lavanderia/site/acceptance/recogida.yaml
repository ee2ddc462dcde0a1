name: Lucía pide una recogida
steps:
  - open: /entrar
  - fill: { label: Correo, value: lucia@correo.example }
  - fill: { label: Contraseña, value: lavanda-21 }
  - click: Iniciar sesión
  - click: Nueva recogida
  - select: { label: Servicio, value: Tintorería }
  - fill: { label: Camisas, value: 3 }
  - fill: { label: Pantalones, value: 2 }
  - fill: { label: Día de recogida, value: 2031-03-04 }
  - select: { label: Franja, value: Por la tarde }
  - check: Urgente
  - fill: { label: Notas, value: Mancha de vino en un puño }
  - click: Solicitar
  - expect: { text: [Recogida solicitada, Mancha de vino en un puño] }

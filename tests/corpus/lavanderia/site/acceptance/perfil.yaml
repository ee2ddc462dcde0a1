name: Lucía cambia de teléfono y dirección
steps:
  - open: /entrar
  - fill: { label: Correo, value: lucia@correo.example }
  - fill: { label: Contraseña, value: lavanda-21 }
  - click: Iniciar sesión
  - click: Mis datos
  - fill: { label: Teléfono, value: 655 123 987 }
  - fill: { label: Dirección, value: Calle Cádiz 30 }
  - click: Guardar
  - expect: Datos guardados

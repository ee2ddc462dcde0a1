name: un socio cambia su teléfono
steps:
  - open: /entrar
  - fill: { label: Usuario, value: tomas }
  - fill: { label: Contraseña, value: aceituna-tomas }
  - click: Entrar
  - click: Mis datos
  - fill: { label: Teléfono, value: 611222333 }
  - click: Guardar datos
  - expect: Datos guardados

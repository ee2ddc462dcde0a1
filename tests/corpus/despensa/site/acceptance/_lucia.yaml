steps:
  - open: /
  - fill: { label: Usuario, value: lucia }
  - fill: { label: Contraseña, value: azafran-22 }
  - click: Entrar

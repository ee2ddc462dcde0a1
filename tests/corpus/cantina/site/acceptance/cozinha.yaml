name: Cida registra uma entrega
steps:
  - open: /entrar/
  - fill: { label: Usuário, value: cida }
  - fill: { label: Senha, value: panela56 }
  - click: Entrar
  - click: Cozinha
  - click: { text: Entregar, within: { role: row, name: Luiza } }
  - expect: Entrega registrada

name: Marta pede um almoço
steps:
  - open: /entrar/
  - fill: { label: Usuário, value: marta }
  - fill: { label: Senha, value: goiabada12 }
  - click: Entrar
  - click: { text: Pedir, within: { role: row, name: Escondidinho } }
  - select: { label: Aluno, value: Tiago Prado }
  - fill: { label: Quantidade, value: 2 }
  - select: { label: Turno, value: 12h20 }
  - click: Confirmar pedido
  - expect: { text: [Pedido confirmado, Escondidinho de carne] }
---
name: Paulo cancela um pedido
steps:
  - open: /entrar/
  - fill: { label: Usuário, value: paulo }
  - fill: { label: Senha, value: tapioca34 }
  - click: Entrar
  - click: Meus pedidos
  - click: { role: button, name: Cancelar }
  - expect: Pedido cancelado
---
name: Paulo informa uma alergia e põe crédito
steps:
  - open: /entrar/
  - fill: { label: Usuário, value: paulo }
  - fill: { label: Senha, value: tapioca34 }
  - click: Entrar
  - click: Meus filhos
  - click: Editar ficha
  - fill: { label: Alergias, value: amendoim }
  - click: Salvar ficha
  - expect: { text: [Ficha atualizada, amendoim] }
  - click: Pôr crédito
  - fill: { label: Valor em reais, value: "42,50" }
  - click: Recarregar
  - expect: Recarga feita

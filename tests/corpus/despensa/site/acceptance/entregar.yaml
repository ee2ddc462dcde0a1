name: Teresa entrega la miel
steps:
  - include: _teresa.yaml
  - click: Reparto
  - expect: Plaza del Olmo 3
  - click: { text: Entregar, within: { role: row, name: Miel de brezo } }
  - expect: { text: Entrega registrada, no_text: Miel de brezo }

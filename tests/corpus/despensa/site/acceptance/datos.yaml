name: Lucía cambia de dirección
steps:
  - include: _lucia.yaml
  - click: Mis datos
  - fill: { label: Dirección, value: Avenida de la Estación 8 }
  - click: Guardar
  - expect: Datos guardados
  - expect: { label: Dirección, value: Avenida de la Estación 8 }

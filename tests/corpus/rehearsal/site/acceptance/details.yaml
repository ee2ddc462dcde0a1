name: the brass band changes its details
steps:
  - open: /
  - fill: { label: Login, value: brass }
  - fill: { label: Password, value: low-tuba-44 }
  - click: Sign in
  - click: Band details
  - fill: { label: Band name, value: Canal Street Stompers }
  - fill: { label: Phone, value: 07700 900999 }
  - click: Save details
  - expect: { text: [Details saved, Canal Street Stompers] }

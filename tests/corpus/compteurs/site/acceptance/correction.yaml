name: une résidente corrige un relevé
steps:
  - open: /
  - fill: { label: Courriel, value: maelle@tilleuls.example }
  - fill: { label: Mot de passe, value: glycine-au-balcon }
  - click: Se connecter
  - click: { text: Corriger, within: { role: row, name: Cuisine } }
  - fill: { label: Index en m³, value: "42" }
  - click: Enregistrer
  - expect: Relevé corrigé

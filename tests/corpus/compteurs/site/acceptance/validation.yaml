name: le syndic valide un relevé
steps:
  - open: /
  - fill: { label: Courriel, value: syndic@tilleuls.example }
  - fill: { label: Mot de passe, value: loge-du-gardien }
  - click: Se connecter
  - click: Espace syndic
  - click: { text: Valider, within: { role: row, name: Salle de bains } }
  - expect: Relevé validé

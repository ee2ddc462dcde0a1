name: une résidente saisit un relevé
steps:
  - open: /
  - fill: { label: Courriel, value: maelle@tilleuls.example }
  - fill: { label: Mot de passe, value: glycine-au-balcon }
  - click: Se connecter
  - click: Saisir un relevé
  - select: { label: Compteur, value: Eau chaude }
  - fill: { label: Index en m³, value: "47,825" }
  - fill: { label: Date du relevé, value: 2024-07-03 }
  - fill: { label: Remarque, value: Avant les vacances }
  - click: Enregistrer
  - expect: Relevé enregistré

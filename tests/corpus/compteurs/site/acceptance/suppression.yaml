name: une résidente supprime un doublon
steps:
  - open: /
  - fill: { label: Courriel, value: maelle@tilleuls.example }
  - fill: { label: Mot de passe, value: glycine-au-balcon }
  - click: Se connecter
  - click: { text: Supprimer, within: { role: row, name: Doublon } }
  - expect: Relevé supprimé

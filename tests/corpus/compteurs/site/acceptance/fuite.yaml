name: un résident signale une fuite
steps:
  - open: /
  - fill: { label: Courriel, value: idriss@tilleuls.example }
  - fill: { label: Mot de passe, value: velo-dans-la-cour }
  - click: Se connecter
  - click: Signaler une fuite
  - select: { label: Urgence, value: Dans la journée }
  - fill: { label: Description, value: Le joint du compteur goutte depuis ce matin. }
  - click: Prévenir le syndic
  - expect: Le syndic est prévenu

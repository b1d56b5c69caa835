defaults:
  - scene: transdec
  - gate: robosub2018
  - vehicle: box
  - camera: front
  - water: pool

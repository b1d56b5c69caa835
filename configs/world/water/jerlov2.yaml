# Jerlov's type II as published, which is murkier than anything in `ocean`: 1.5 % of green is left after 10 m.
defaults:
  - ocean
  - _self_

fog_density: [0.419, 0.419]
optics:
  types: [II]

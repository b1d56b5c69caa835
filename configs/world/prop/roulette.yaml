# RoboSub 2018's roulette wheel: a tray 0.99 m across, with six coloured sectors.
solid: false
quads:
  - corners: [[0, 0.1, 0], [0, 0.1, 0.495], [0.2475, 0.1, 0.42868], [0.42868, 0.1, 0.2475]]
    front: [0.8, 0, 0.02]
    copies: 2
  - corners: [[0, 0.1, 0], [0.42868, 0.1, 0.2475], [0.495, 0.1, 0], [0.42868, 0.1, -0.2475]]
    front: [0.02, 0.02, 0.02]
    copies: 2
  - corners: [[0, 0.1, 0], [0.42868, 0.1, -0.2475], [0.2475, 0.1, -0.42868], [0, 0.1, -0.495]]
    front: [0, 0.5, 0.1]
    copies: 2
  - corners: [[0.42868, 0, 0.2475], [0.2475, 0, 0.42868], [0, 0, 0.495], [0, 0, 0]]  # the underside
    front: &grey [0.45, 0.45, 0.45]
    copies: 6
  - corners: [[0, 0, 0.495], [0.2475, 0, 0.42868], [0.2475, 0.15, 0.42868], [0, 0.15, 0.495]]  # the rim
    front: *grey
    back: *grey
    copies: 12

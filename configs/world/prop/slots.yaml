# RoboSub 2018's slot machine: a board with four windows on either side, and a handle.
solid: false
boxes:
  - {centre: [0, 0.305, 0], size: [0.61, 0.61, 0.04], colour: [0.06, 0.05, 0.05]}
plates:
  - {x: [-0.265, -0.115], y: [0.33, 0.51], z: -0.022, front: &ochre [0.7, 0.5, 0.1], copies: 2}
  - {x: [-0.075, 0.075], y: [0.33, 0.51], z: -0.022, front: &red [0.4, 0.02, 0.02], copies: 2}
  - {x: [0.115, 0.265], y: [0.33, 0.51], z: -0.022, front: *ochre, copies: 2}
  - {x: [-0.075, 0.075], y: [0.07, 0.25], z: -0.022, front: *red, copies: 2}
pipes:
  - {start: [0.305, 0.2, 0], end: [0.42, 0.2, 0], radius: 0.015, colour: *ochre}
  - {start: [0.42, 0.2, 0], end: [0.42, 0.6, 0], radius: 0.015, colour: *ochre}

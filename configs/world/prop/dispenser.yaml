# RoboSub 2018's dispenser of gold chips, with a target on either end.
solid: false
boxes:
  - {centre: [0, 0.505, 0], size: [0.2, 1.01, 0.45], colour: [0.15, 0.15, 0.15]}
plates:
  - {x: [-0.09, 0.09], y: [0.71, 0.89], z: -0.227, round: true, front: &white [0.9, 0.9, 0.9], copies: 2}
  - {x: [-0.06, 0.06], y: [0.74, 0.86], z: -0.229, round: true, front: [0.02, 0.02, 0.02], copies: 2}
  - {x: [-0.03, 0.03], y: [0.77, 0.83], z: -0.231, round: true, front: *white, copies: 2}

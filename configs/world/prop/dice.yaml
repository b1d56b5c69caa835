# RoboSub 2018's four floating dice, showing 1, 2, 5 and 6.
solid: false
boxes:
  - centre: [-0.3, -0.3, -0.3]
    size: &side [0.23, 0.23, 0.23]
    colour: &white [0.9, 0.9, 0.9]
    spots: {at: [[0, 0]], radius: 0.2, colour: &black [0.02, 0.02, 0.02]}
  - centre: [-0.3, 0.1, 0.3]
    size: *side
    colour: *white
    spots: {at: [[-0.55, -0.55], [0.55, 0.55]], radius: 0.2, colour: *black}
  - centre: [0.3, 0.3, -0.3]
    size: *side
    colour: *white
    spots: {at: [[-0.55, -0.55], [-0.55, 0.55], [0.55, -0.55], [0.55, 0.55], [0, 0]], radius: 0.2, colour: *black}
  - centre: [0.3, -0.1, 0.3]
    size: *side
    colour: *white
    spots:
      at: [[-0.55, -0.55], [-0.55, 0.55], [0.55, -0.55], [0.55, 0.55], [-0.55, 0], [0.55, 0]]
      radius: 0.2
      colour: *black

# A closed frame, 2 m by 1.5 m, on two legs.
defaults: [robosub2018, _self_]
target: [1, 1.35, 0]
opening: {x: [0, 2], y: [0.5, 2]}  # without it, the gap between the legs would count too
pipes:
  - {start: [0, 0, 0], end: [0, 2, 0], radius: 0.04, colour: &orange [0.9, 0.3, 0]}
  - {start: [2, 0, 0], end: [2, 2, 0], radius: 0.04, colour: *orange}
  - {start: [0, 2, 0], end: [2, 2, 0], radius: 0.04, colour: *orange}
  - {start: [0, 0.5, 0], end: [2, 0.5, 0], radius: 0.04, colour: *orange}
plates: []

# Open water over a flat bed, with nothing that tells where the gate is or which way it faces. Units are transdec's.
defaults: [transdec, _self_]
pool:
  arc_offset: 0
  wall: [[200, 7.32], [200, 7.85], [200.8, 8.49], [201.5, 9.32], [201.9, 10.28], [202, 11.32]]
  bowl_radius: 0
  bridge_half_width: 0
# With this, episodes start around the gate, on either side and with any heading, and not where `vehicle` says.
approach:
  distance: [4, 10]  # horizontally, from the gate's target point
  off_axis: 60  # degrees from its normal, at most
  depth: [0.5, 2.5]
  tilt: 5  # of pitch and roll, at most
gate: {position: [0, 8.3, 0], yaw: 0, flip: 0, shift: [[-1, 1], [-1, 1], [-1, 1]], tilt: [5, 180, 5]}
objects:
  - {kind: path, position: [0, 7.4, 0], yaw: 0, flip: 0, shift: [[-12, 12], [0, 0.3], [-12, 12]], tilt: [5, 180, 5]}
  - {kind: path, position: [0, 7.4, 0], yaw: 0, flip: 0, shift: [[-12, 12], [0, 0.3], [-12, 12]], tilt: [5, 180, 5]}
  - {kind: dice, position: [0, 9.5, 0], yaw: 0, flip: 0, shift: [[-15, 15], [-1, 1], [-15, 15]], tilt: [5, 180, 5]}
  - {kind: roulette, position: [0, 7.4, 0], yaw: 0, flip: 0, shift: [[-15, 15], [0, 0.3], [-15, 15]], tilt: [0, 180, 0]}
  - {kind: dispenser, position: [0, 7.4, 0], yaw: 0, flip: 0, shift: [[-15, 15], [0, 0.3], [-15, 15]], tilt: [5, 180, 5]}
  - {kind: slots, position: [0, 8, 0], yaw: 0, flip: 0, shift: [[-15, 15], [-0.6, 1], [-15, 15]], tilt: [5, 180, 5]}

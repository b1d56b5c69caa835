# The TRANSDEC pool. Metres, degrees and seconds; x right, y up, z forward; angles are pitch, yaw, roll.
physics_step: 0.02
decision_steps: 10
friction: 0.6
pool:
  surface: 11.0
  shelf: 7.32
  # The outline is two arcs, whose centres lie this far either side of the middle along z.
  arc_offset: 19.05
  # The wall from its foot upwards: distance from the arc's centre, height.
  wall: [[47.53, 7.32], [47.53, 7.85], [48.36, 8.49], [48.99, 9.32], [49.39, 10.28], [49.53, 11.32]]
  bowl_radius: 24.0
  bowl_curvature: 41.6
  bridge_half_width: 2.8
  colour: [0.56, 0.41, 0.32]
# Poses in the first quarter, mirrored into the others. A coin flip adds `flip` to the yaw; `shift` and `tilt` are jitter.
vehicle: {position: [7, 11, -28], yaw: 0, flip: -90, shift: [[-1, 1], [-1, 1], [-1, 1]], tilt: [0, 0, 5]}
gate: {position: [11.7, 8.3, -22.9], yaw: 75, flip: 180, shift: [[-1, 1], [-1, 1], [-1, 1]], tilt: [5, 5, 5]}
objects:
  - {kind: path, position: [16.5, 7.4, -24], yaw: -15, flip: 0, shift: [[-1, 1], [0, 1], [-1, 1]], tilt: [5, 5, 5]}
  - {kind: path, position: [19, 7.4, -19], yaw: -60, flip: 0, shift: [[-1, 1], [0, 1], [-1, 1]], tilt: [5, 5, 5]}
  - {kind: dice, position: [18, 9.5, -21], yaw: -60, flip: 0, shift: [[-1, 1], [-1, 1], [-1, 1]], tilt: [5, 5, 5]}
  - {kind: roulette, position: [27, 7.4, -6], yaw: 0, flip: 0, shift: [[-1, 1], [0, 1], [-1, 1]], tilt: [0, 5, 0]}
  - {kind: dispenser, position: [30, 7.4, -9], yaw: -90, flip: 0, shift: [[-1, 1], [0, 1], [-1, 1]], tilt: [5, 5, 5]}
  - {kind: slots, position: [32, 8, -15], yaw: -90, flip: 0, shift: [[-1, 1], [-1, 1], [-1, 1]], tilt: [5, 5, 5]}
# Poses for data collection: the vehicle around the gate and aimed at it, the other objects strewn about it.
staging:
  vehicle: {radius: [3, 9], height: [7.4, 10.8], tilt: 20}
  distractors: {radius: [0, 4], height: [8, 10.8], tilt: 90}

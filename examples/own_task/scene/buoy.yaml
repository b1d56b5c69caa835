# Open water with a buoy in place of the gate. Episodes start around the first prop that a scene names.
defaults:
  - open
  - /prop@_global_.props.buoy: buoy
  - _self_
gate: null
buoy: {position: [0, 9.3, 0], yaw: 0, flip: 0, shift: [[-1, 1], [-0.8, 0.8], [-1, 1]], tilt: [0, 180, 0]}
approach:
  distance: [3, 6]

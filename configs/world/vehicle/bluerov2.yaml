# The BlueROV2 Heavy, after von Benzon et al., J. Mar. Sci. Eng. 10, 1898 (2022). SI units.
# Points and directions are [right, up, forward], from the centre of gravity, which is the middle of the hull.
size: [0.58, 0.25, 0.46]  # wide, high, long
mass: 13.5
inertia: {roll: 0.26, pitch: 0.23, yaw: 0.37}
centre_of_buoyancy: [0, 0.01, 0]
added_mass: {surge: 6.36, sway: 7.12, heave: 18.68, roll: 0.189, pitch: 0.135, yaw: 0.222}
linear_drag: {surge: 13.7, sway: 0, heave: 33.0, roll: 0, pitch: 0.8, yaw: 0}
quadratic_drag: {surge: 141, sway: 217, heave: 190, roll: 1.19, pitch: 0.47, yaw: 1.5}
thrusters:  # each gives `force` newtons either way along `direction`
  - {position: [0.111, -0.085, 0.156], direction: [-1, 0, 1], force: 30.4}
  - {position: [-0.111, -0.085, 0.156], direction: [1, 0, 1], force: 30.4}
  - {position: [0.111, -0.085, -0.156], direction: [1, 0, 1], force: 30.4}
  - {position: [-0.111, -0.085, -0.156], direction: [-1, 0, 1], force: 30.4}
  - {position: [0.218, 0, 0.12], direction: [0, 1, 0], force: 30.4}
  - {position: [-0.218, 0, 0.12], direction: [0, 1, 0], force: 30.4}
  - {position: [0.218, 0, -0.12], direction: [0, 1, 0], force: 30.4}
  - {position: [-0.218, 0, -0.12], direction: [0, 1, 0], force: 30.4}

# The rest are our choices.
# The inner loop. Its gains give an angular acceleration, so they suit a hull of any inertia.
autopilot:
  yaw_rate: 1.0  # rad/s that a full yaw action asks for
  level: {integral: 90, angle: 70, rate: 20, acceleration: 1}
  heading: {integral: 0, angle: 15, rate: 10, acceleration: 1}
# Each [low, high] is drawn uniformly once per episode.
factors:  # on the values above, drawn apart for each axis and thruster
  mass: [0.8, 1.2]  # and added mass
  inertia: [0.8, 1.2]  # and added inertia
  thrust: [0.8, 1.2]
  drag: [0.2, 1.5]
buoyancy: [-2, 2]  # N left after trimming; positive floats
lag: [0.05, 0.15]  # s: the thrusters' time constant
delay: [0, 1]  # whole decisions before an action takes effect
current: [0, 0.3]  # m/s, level and from any side
# Standard deviations, in m/s², rad/s, degrees and m. Noise is drawn for each reading, and bias for each episode.
noise: {acceleration: 0.05, spin: 0.005, angle: 1, depth: 0.02}
bias: {acceleration: 0.05, spin: 0.005, angle: 1, depth: 0.02}
# Optional: dead_band, attitude_error, camera_faults, and further cameras and sensors. docs/field.md has them.

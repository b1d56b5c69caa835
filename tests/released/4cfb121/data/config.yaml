scene:
  physics_step: 0.02
  decision_steps: 10
  friction: 0.6
  pool:
    surface: 11.0
    shelf: 7.32
    arc_offset: 19.05
    wall:
    - [47.53, 7.32]
    - [47.53, 7.85]
    - [48.36, 8.49]
    - [48.99, 9.32]
    - [49.39, 10.28]
    - [49.53, 11.32]
    bowl_radius: 24.0
    bowl_curvature: 41.6
    bridge_half_width: 2.8
    colour: [0.56, 0.41, 0.32]
  vehicle:
    position: [7.0, 11.0, -28.0]
    yaw: 0.0
    flip: -90.0
    shift:
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    tilt: [0.0, 0.0, 5.0]
  gate:
    position: [11.7, 8.3, -22.9]
    yaw: 75.0
    flip: 180.0
    shift:
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 5.0, 5.0]
  objects:
  - position: [16.5, 7.4, -24.0]
    yaw: -15.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [0.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 5.0, 5.0]
    kind: path
  - position: [19.0, 7.4, -19.0]
    yaw: -60.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [0.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 5.0, 5.0]
    kind: path
  - position: [18.0, 9.5, -21.0]
    yaw: -60.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 5.0, 5.0]
    kind: dice
  - position: [27.0, 7.4, -6.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [0.0, 1.0]
    - [-1.0, 1.0]
    tilt: [0.0, 5.0, 0.0]
    kind: roulette
  - position: [30.0, 7.4, -9.0]
    yaw: -90.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [0.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 5.0, 5.0]
    kind: dispenser
  - position: [32.0, 8.0, -15.0]
    yaw: -90.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 5.0, 5.0]
    kind: slots
  staging:
    vehicle:
      radius: [3.0, 9.0]
      height: [7.4, 10.8]
      tilt: 20.0
    distractors:
      radius: [0.0, 4.0]
      height: [8.0, 10.8]
      tilt: 90.0
gate:
  target: [1.562, 0.8, 0.0]
  target_zone:
    centre: [1.6, -0.9, 0.0]
    size: [2.5, 4.0, 3.0]
  miss_zone:
    centre: [1.6, -0.9, 0.0]
    size: [50.0, 50.0, 2.5]
  pipes:
  - start: [0.0, 0.0, 0.0]
    end: [0.0, 0.14, 0.0]
    radius: 0.039
    colour: [0.18, 0.18, 0.18]
  - start: [0.0, 0.14, 0.0]
    end: [0.0, 1.37, 0.0]
    radius: 0.039
    colour: [0.8, 0.19, 0.0]
  - start: [0.0, 1.37, 0.0]
    end: [0.0, 1.6, 0.0]
    radius: 0.039
    colour: [0.18, 0.18, 0.18]
  - start: [3.124, 0.0, 0.0]
    end: [3.124, 0.14, 0.0]
    radius: 0.039
    colour: [0.18, 0.18, 0.18]
  - start: [3.124, 0.14, 0.0]
    end: [3.124, 1.37, 0.0]
    radius: 0.039
    colour: [0.8, 0.19, 0.0]
  - start: [3.124, 1.37, 0.0]
    end: [3.124, 1.6, 0.0]
    radius: 0.039
    colour: [0.18, 0.18, 0.18]
  - start: [0.039, 1.562, 0.0]
    end: [1.562, 1.562, 0.0]
    radius: 0.038
    colour: [0.18, 0.18, 0.18]
  - start: [1.562, 1.562, 0.0]
    end: [3.085, 1.562, 0.0]
    radius: 0.038
    colour: [0.8, 0.0, 0.02]
  plates:
  - x: [1.359, 1.562]
    y: [1.219, 1.524]
    front: [0.02, 0.02, 0.02]
    back: [0.02, 0.02, 0.02]
  - x: [1.562, 1.765]
    y: [1.219, 1.524]
    front: [0.8, 0.0, 0.02]
    back: [0.02, 0.02, 0.02]
  - x: [2.843, 3.046]
    y: [0.305, 1.524]
    front: [0.8, 0.0, 0.02]
    back: [0.8, 0.0, 0.02]
vehicle:
  size: [0.3, 0.12, 0.24]
  mass: 20.0
  drag: 2.0
  angular_drag: 2.0
  max_force: 50.0
  max_yaw_torque: 0.5
  levelling_torque: 1.2
  surfaced_gravity: 5.0
camera:
  position: [-0.045, 0.0, 0.12]
  field_of_view: 83.97
  near: 0.3
water:
  fog_density: [0.15, 0.35]
  fog_colour:
  - [0.22, 0.22]
  - [0.65, 0.65]
  - [0.5, 0.8]
  sun_pitch: [30.0, 150.0]
  sun_yaw: [-180.0, 180.0]
  sun_intensity: [0.1, 1.0]
  sun_colour: [1.0, 0.96, 0.84]
  ambient: 0.55
dataset:
  train: 4
  val: 2
  test: 0
  image_size: [32, 32]
  flight_share: 0.5
  clips: {train: 1, val: 0, test: 0}
  clip_length: 2
  pilot_noise: 1.5
  min_side: 0.02
  min_clarity: 0.02
  name: robosub
data: null
backend: {name: twin}
seed: 0
out: data

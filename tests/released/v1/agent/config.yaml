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
  mass: 25.0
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
task: {max_steps: 50}
reward:
  name: complex
  position_level: [0.3, 0.3, 0.3]
  position_reach: [0.8, 0.5, 2.0]
  top_speed: 1.25
  top_yaw_rate: 1.016
  halfway_discount: 0.1
  final_success_discount: 0.5
  weights: {velocity: 0.8, yaw_rate: 0.2, position: 0.1, rotation: 0.2}
  bias: 0.2
  success: {scale: 50.0, rotation: 0.2, position: 0.1}
  contact: -1.0
  fatal: -10.0
backend: {name: twin}
out: agent
seed: 0
num_envs: 4
device: auto
workers: 0
ray_address: null
worker_timeout: 120.0
worker_restarts: 20
resume: null
steps: 128
vision: {name: none}
perception: {placement: auto}
policy:
  vision_layers: []
  layers: [8]
  memory: 4
  object_width: 64
  convolutions:
  - [16, 8, 4]
  - [32, 4, 2]
  - [32, 3, 1]
  convolution_output: 128
  log_std: -0.3
algo: {name: ppo, rollout: 16, epochs: 4, minibatches: 8, optimiser: adam, learning_rate: 0.003,
  final_learning_rate_share: 0.05, gamma: 0.99, gae_lambda: 0.95, clip: 0.2, normalise_advantage: true,
  entropy_weight: 0.0, value_weight: 0.5, max_grad_norm: 0.5, reward_scale: 0.1}
preset:
  minibatches: 8
  detector: pretrained
  image_size: [64, 64]
  layers: [64, 64]
  map_layers: [64, 64]
  map_vision_layers: [64]
  conv_layers: [64, 64]
  conv_vision_layers: [64]
evaluation: {interval: 200000, episodes: 384, final_episodes: 1000}

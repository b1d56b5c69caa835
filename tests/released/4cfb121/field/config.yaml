scene:
  physics_step: 0.02
  decision_steps: 5
  friction: 0.6
  pool:
    surface: 11.0
    shelf: 7.32
    arc_offset: 0.0
    wall:
    - [200.0, 7.32]
    - [200.0, 7.85]
    - [200.8, 8.49]
    - [201.5, 9.32]
    - [201.9, 10.28]
    - [202.0, 11.32]
    bowl_radius: 0.0
    bowl_curvature: 41.6
    bridge_half_width: 0.0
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
    position: [0.0, 8.3, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    - [-1.0, 1.0]
    tilt: [5.0, 180.0, 5.0]
  objects:
  - position: [0.0, 7.4, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-12.0, 12.0]
    - [0.0, 0.3]
    - [-12.0, 12.0]
    tilt: [5.0, 180.0, 5.0]
    kind: path
  - position: [0.0, 7.4, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-12.0, 12.0]
    - [0.0, 0.3]
    - [-12.0, 12.0]
    tilt: [5.0, 180.0, 5.0]
    kind: path
  - position: [0.0, 9.5, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-15.0, 15.0]
    - [-1.0, 1.0]
    - [-15.0, 15.0]
    tilt: [5.0, 180.0, 5.0]
    kind: dice
  - position: [0.0, 7.4, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-15.0, 15.0]
    - [0.0, 0.3]
    - [-15.0, 15.0]
    tilt: [0.0, 180.0, 0.0]
    kind: roulette
  - position: [0.0, 7.4, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-15.0, 15.0]
    - [0.0, 0.3]
    - [-15.0, 15.0]
    tilt: [5.0, 180.0, 5.0]
    kind: dispenser
  - position: [0.0, 8.0, 0.0]
    yaw: 0.0
    flip: 0.0
    shift:
    - [-15.0, 15.0]
    - [-0.6, 1.0]
    - [-15.0, 15.0]
    tilt: [5.0, 180.0, 5.0]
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
  approach:
    distance: [4.0, 10.0]
    off_axis: 60.0
    depth: [0.5, 2.5]
    tilt: 5.0
gate:
  target: [1.0, 1.35, 0.0]
  target_zone:
    centre: [1.6, -0.9, 0.0]
    size: [2.5, 4.0, 3.0]
  miss_zone:
    centre: [1.6, -0.9, 0.0]
    size: [50.0, 50.0, 2.5]
  pipes:
  - start: [0.0, 0.0, 0.0]
    end: [0.0, 2.0, 0.0]
    radius: 0.04
    colour: [0.9, 0.3, 0.0]
  - start: [2.0, 0.0, 0.0]
    end: [2.0, 2.0, 0.0]
    radius: 0.04
    colour: [0.9, 0.3, 0.0]
  - start: [0.0, 2.0, 0.0]
    end: [2.0, 2.0, 0.0]
    radius: 0.04
    colour: [0.9, 0.3, 0.0]
  - start: [0.0, 0.5, 0.0]
    end: [2.0, 0.5, 0.0]
    radius: 0.04
    colour: [0.9, 0.3, 0.0]
  plates: []
  opening:
    x: [0.0, 2.0]
    y: [0.5, 2.0]
vehicle:
  size: [0.6, 0.35, 0.7]
  mass: 28.0
  inertia: {roll: 0.9, pitch: 1.2, yaw: 1.6}
  centre_of_buoyancy: [0.0, 0.06, 0.0]
  added_mass: {surge: 6.36, sway: 7.12, heave: 18.68, roll: 0.189, pitch: 0.135, yaw: 0.222}
  linear_drag: {surge: 13.7, sway: 0.0, heave: 33.0, roll: 0.0, pitch: 0.8, yaw: 0.0}
  quadratic_drag: {surge: 141.0, sway: 217.0, heave: 190.0, roll: 1.19, pitch: 0.47,
    yaw: 1.5}
  thrusters:
  - position: [0.2, 0.0, 0.25]
    direction: [-1.0, 0.0, 1.0]
    force: 45.0
  - position: [-0.2, 0.0, 0.25]
    direction: [1.0, 0.0, 1.0]
    force: 45.0
  - position: [0.2, 0.0, -0.25]
    direction: [1.0, 0.0, 1.0]
    force: 45.0
  - position: [-0.2, 0.0, -0.25]
    direction: [-1.0, 0.0, 1.0]
    force: 45.0
  - position: [0.25, 0.1, 0.0]
    direction: [0.0, 1.0, 0.0]
    force: 45.0
  - position: [-0.25, 0.1, 0.0]
    direction: [0.0, 1.0, 0.0]
    force: 45.0
  autopilot:
    yaw_rate: 1.0
    level: {integral: 90.0, angle: 70.0, rate: 20.0, acceleration: 1.0}
    heading: {integral: 0.0, angle: 15.0, rate: 10.0, acceleration: 1.0}
  factors:
    mass: [0.8, 1.2]
    inertia: [0.8, 1.2]
    thrust: [0.8, 1.2]
    drag: [0.5, 1.5]
  buoyancy: [-2.0, 2.0]
  lag: [0.05, 0.15]
  delay: [0, 1]
  current: [0.0, 0.3]
  noise: {acceleration: 0.05, spin: 0.005, angle: 1.0, depth: 0.02}
  bias: {acceleration: 0.05, spin: 0.005, angle: 1.0, depth: 0.02}
camera:
  position: [0.0, 0.05, 0.35]
  field_of_view: 64.0
  near: 0.1
water:
  fog_density: [0.06, 0.3]
  fog_colour:
  - [0.25, 0.4]
  - [0.35, 0.5]
  - [0.35, 0.5]
  sun_pitch: [42.0, 138.0]
  sun_yaw: [-180.0, 180.0]
  sun_intensity: [0.1, 1.0]
  sun_colour: [1.0, 0.96, 0.84]
  ambient: 0.55
  optics:
    types: [I, IA, IB, II, III, 1C]
    table:
      I:
        absorption: [0.309, 0.053, 0.009]
        scattering: [0.001, 0.002, 0.004]
        dimming: [0.36, 0.063, 0.019]
      IA:
        absorption: [0.309, 0.054, 0.014]
        scattering: [0.002, 0.004, 0.007]
        dimming: [0.37, 0.067, 0.026]
      IB:
        absorption: [0.309, 0.054, 0.015]
        scattering: [0.045, 0.054, 0.07]
        dimming: [0.375, 0.072, 0.036]
      II:
        absorption: [0.31, 0.054, 0.016]
        scattering: [0.27, 0.365, 0.516]
        dimming: [0.4, 0.089, 0.068]
      III:
        absorption: [0.31, 0.056, 0.031]
        scattering: [0.737, 0.998, 1.413]
        dimming: [0.445, 0.12, 0.135]
      1C:
        absorption: [0.316, 0.067, 0.105]
        scattering: [0.274, 0.372, 0.526]
        dimming: [0.45, 0.12, 0.25]
    halo: [0.1, 0.5]
    waves: [0.2, 1.0]
    caustics: [0.1, 0.8]
    reflection: [0.5, 1.0]
    particles: [0.0, 10.0]
    exposure: [0.45, 0.85]
    white_balance: [0.0, 0.3]
    blur: [0.2, 0.55]
    noise: [0.3, 1.5]
task: {name: pass, max_steps: 100}
reward:
  name: pass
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
  passage: {behind: 1.0, below: 0.2, closing: 1.0, levelling: 2.0, lining_up: 6.0,
    looking_away: 0.1, decision: 0.02, success: 10.0}
backend: {name: twin}
out: field
seed: 0
num_envs: 4
device: auto
workers: 0
ray_address: null
worker_timeout: 120.0
worker_restarts: 20
resume: null
steps: 256
vision: {name: oracle}
perception: {placement: auto}
precision: auto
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
algo: {name: ppo, rollout: 32, epochs: 4, minibatches: 12, optimiser: adam, learning_rate: 0.003,
  final_learning_rate_share: 0.05, gamma: 0.98, gae_lambda: 0.92, clip: 0.2, normalise_advantage: true,
  entropy_weight: 0.0, value_weight: 0.5, max_grad_norm: 0.5, reward_scale: 0.1}
preset:
  minibatches: 8
  detector: pretrained-field
  image_size: [64, 64]
  layers: [64, 64]
  map_layers: [64, 64]
  map_vision_layers: [64]
  conv_layers: [64, 64]
  conv_vision_layers: [64]
evaluation: {interval: 500000, episodes: 384, final_episodes: 1000}

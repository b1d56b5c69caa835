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
  train: 16
  val: 8
  test: 8
  image_size: [96, 96]
  name: robosub
  flight_share: 0.5
  clips: {train: 1500, val: 100, test: 100}
  clip_length: 10
  pilot_noise: 1.5
  min_side: 0.02
  min_clarity: 0.02
data: null
backend: {name: twin}
seed: 0
out: detector
model:
  stages: [tiny_yolo]
init: null
resume: null
steps: 2
classes: null
device: auto
precision: auto
save_seconds: 20.0
augment:
  detail: 1.0
  flip: 0.5
  warp: 0.25
  zoom: [1.0, 1.3]
  stretch: 1.1
  rotation: 3.0
  aim: 0.0
  aim_height: [0.1, 0.7]
  blur: 0.1
  noise: 0.1
  noise_level: 4.0
  contrast: 0.2
  contrast_range: [0.7, 1.4]
  recolour: 0.0
  ghost: 0.0
optimiser: {name: muon, weight_decay: 0.05, ramp: 0.03, decay: 0.7, max_gradient: 10.0}
validation: {times: 8, frames: 1000, held_out: 0.1}
tiny_yolo:
  steps: 12000
  batch_size: 64
  learning_rate: 0.004
  augmented: true
  network:
    image_size: [32, 32]
    selection: {slots: 8, threshold: 0.25, overlap: 0.45}
    kind: tiny_yolo
    widths: [4, 4, 4, 4, 4, 4, 4]
    halvings: 4
    pooling: false
    basic_exit: 4
    reach: 1.0
    coord_weight: 5.0
    noobj_weight: 0.5
ssd:
  steps: 6000
  batch_size: 64
  learning_rate: 0.004
  augmented: true
  network:
    image_size: [32, 32]
    selection: {slots: 8, threshold: 0.25, overlap: 0.45}
    kind: ssd
    blocks:
    - [16]
    - [16]
    - [32, 32]
    - [64, 64, 64]
    pooling: false
    extras: [64]
    box_sides: [0.14, 0.33, 0.7]
    match_iou: 0.4
    negatives_per_positive: 3
yolo:
  steps: 5000
  batch_size: 64
  learning_rate: 0.004
  augmented: true
  network:
    image_size: [32, 32]
    selection: {slots: 8, threshold: 0.25, overlap: 0.45}
    kind: yolo
    layout:
      reg_max: 8
      activation: nn.ReLU()
      backbone:
      - - -1
        - 1
        - Conv
        - [16, 3, 2]
      - - -1
        - 1
        - Conv
        - [16, 3, 2]
      - - -1
        - 1
        - Conv
        - [32, 3, 2]
      - - -1
        - 1
        - Bottleneck
        - [32]
      - - -1
        - 1
        - Conv
        - [64, 3, 2]
      - - -1
        - 1
        - Bottleneck
        - [64]
      - - -1
        - 1
        - Conv
        - [64, 3, 2]
      - - -1
        - 1
        - Bottleneck
        - [64]
      head:
      - - -1
        - 1
        - nn.Upsample
        - [null, 2, nearest]
      - - [-1, 5]
        - 1
        - Concat
        - [1]
      - - -1
        - 1
        - Conv
        - [64, 1, 1]
      - - -1
        - 1
        - nn.Upsample
        - [null, 2, nearest]
      - - [-1, 3]
        - 1
        - Concat
        - [1]
      - - -1
        - 1
        - Conv
        - [32, 1, 1]
      - - -1
        - 1
        - Conv
        - [32, 3, 2]
      - - [-1, 10]
        - 1
        - Concat
        - [1]
      - - -1
        - 1
        - Conv
        - [64, 1, 1]
      - - -1
        - 1
        - Conv
        - [64, 3, 2]
      - - [-1, 7]
        - 1
        - Concat
        - [1]
      - - -1
        - 1
        - Conv
        - [64, 1, 1]
      - - [13, 16, 19]
        - 1
        - Detect
        - [nc]
    box_weight: 7.5
    class_weight: 0.5
    edge_weight: 1.5
ssdir:
  steps: 2000
  batch_size: 24
  learning_rate: 0.008
  augmented: false
  network:
    selection: {slots: 8, threshold: 0.25, overlap: 0.45}
    frozen_detector: true
    cloned_neck: false
    thumbnail: 2
    mixer: no-mixer
    mixer_width: 16
    sequence: null
    what_size: 16
    what_width: 32
    what_layers: 1
    background: true
    square_boxes: false
    patch_size: 32
    decoder_width: 16
    merge: weighted
    samples: 4
    negatives: 0
    latent_std: 0.1
    image_weight: 5.0
    object_weight: 10.0
    what_kl_weight: 0.0001
    depth_kl_weight: 0.0001
ssdir_yolo:
  steps: 2000
  batch_size: 24
  learning_rate: 0.008
  augmented: false
  network:
    selection: {slots: 8, threshold: 0.25, overlap: 0.45}
    frozen_detector: true
    cloned_neck: false
    thumbnail: 2
    mixer: mixer
    mixer_width: 16
    sequence: null
    what_size: 16
    what_width: 32
    what_layers: 1
    background: true
    square_boxes: true
    patch_size: 32
    decoder_width: 16
    merge: sorted
    samples: 4
    negatives: 1
    latent_std: 0.0
    image_weight: 5.0
    object_weight: 10.0
    what_kl_weight: 0.0
    depth_kl_weight: 0.0
rdir:
  steps: 800
  batch_size: 4
  learning_rate: 0.004
  augmented: false
  sequence: {rnn: gru, cells: 1, conv_layers: 1, kernel: 3, clip_length: 10}
  warm_up: 0.1
image_size: [32, 32]
selection: {slots: 8.0, threshold: 0.25, overlap: 0.45}
layout: slim
layouts:
  slim:
    reg_max: 8
    activation: nn.ReLU()
    backbone:
    - - -1
      - 1
      - Conv
      - [16, 3, 2]
    - - -1
      - 1
      - Conv
      - [16, 3, 2]
    - - -1
      - 1
      - Conv
      - [32, 3, 2]
    - - -1
      - 1
      - Bottleneck
      - [32]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - -1
      - 1
      - Bottleneck
      - [64]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - -1
      - 1
      - Bottleneck
      - [64]
    head:
    - - -1
      - 1
      - nn.Upsample
      - [null, 2, nearest]
    - - [-1, 5]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [64, 1, 1]
    - - -1
      - 1
      - nn.Upsample
      - [null, 2, nearest]
    - - [-1, 3]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [32, 1, 1]
    - - -1
      - 1
      - Conv
      - [32, 3, 2]
    - - [-1, 10]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [64, 1, 1]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - [-1, 7]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [64, 1, 1]
    - - [13, 16, 19]
      - 1
      - Detect
      - [nc]
  wide:
    reg_max: 8
    activation: nn.ReLU()
    backbone:
    - - -1
      - 1
      - Conv
      - [16, 3, 2]
    - - -1
      - 1
      - Conv
      - [32, 3, 1]
    - - -1
      - 1
      - Conv
      - [48, 3, 2]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - -1
      - 2
      - Bottleneck
      - [64]
    - - -1
      - 1
      - Conv
      - [128, 3, 2]
    - - -1
      - 1
      - Bottleneck
      - [128]
    - - -1
      - 1
      - Conv
      - [128, 3, 2]
    head:
    - - -1
      - 1
      - nn.Upsample
      - [null, 2, nearest]
    - - [-1, 6]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [96, 1, 1]
    - - -1
      - 1
      - nn.Upsample
      - [null, 2, nearest]
    - - [-1, 4]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [64, 3, 1]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - [-1, 10]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [96, 3, 1]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - [-1, 7]
      - 1
      - Concat
      - [1]
    - - -1
      - 1
      - Conv
      - [128, 1, 1]
    - - [13, 16, 19]
      - 1
      - Detect
      - [nc]
  large:
    backbone:
    - - -1
      - 1
      - Conv
      - [32, 3, 1]
    - - -1
      - 1
      - Conv
      - [64, 3, 2]
    - - -1
      - 1
      - C3
      - [64]
    - - -1
      - 1
      - Conv
      - [128, 3, 2]
    - - -1
      - 2
      - C3
      - [128]
    - - -1
      - 1
      - Conv
      - [256, 3, 2]
    - - -1
      - 8
      - C3
      - [256]
    - - -1
      - 1
      - Conv
      - [512, 3, 2]
    - - -1
      - 8
      - C3
      - [512]
    - - -1
      - 1
      - Conv
      - [1024, 3, 2]
    - - -1
      - 4
      - C3
      - [1024]
    head:
    - - -1
      - 1
      - SPPF
      - [512, 5]
    - - -1
      - 1
      - nn.Upsample
      - [null, 2, nearest]
    - - [-1, 8]
      - 1
      - Concat
      - [1]
    - - -1
      - 2
      - C3
      - [512, false]
    - - -1
      - 1
      - nn.Upsample
      - [null, 2, nearest]
    - - [-1, 6]
      - 1
      - Concat
      - [1]
    - - -1
      - 2
      - C3
      - [256, false]
    - - -1
      - 1
      - Conv
      - [256, 3, 2]
    - - [-1, 14]
      - 1
      - Concat
      - [1]
    - - -1
      - 2
      - C3
      - [512, false]
    - - -1
      - 1
      - Conv
      - [512, 3, 2]
    - - [-1, 11]
      - 1
      - Concat
      - [1]
    - - -1
      - 2
      - C3
      - [1024, false]
    - - [17, 20, 23]
      - 1
      - Detect
      - [nc]
mixer: mixer
rnn: gru
background: true
thumbnail: 2
frozen_detector: true

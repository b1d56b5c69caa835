# @package _global_
# Gates as a vehicle meets them in natural water: its own in this world, and other designs at other sites.
defaults:
  - /water@dataset.water: ocean
  - override /scene: open
  - override /vehicle: bluerov2
  - override /water: ocean
  - _self_

dataset:
  name: field
  image_size: [96, 96]
  train: 200000
  val: 2000
  test: 4000
  flight_share: 0.05  # of the stills; the rest are staged
  varied_share: 0.55  # of the staged stills, which are from other sites
  clips: {train: 3000, val: 100, test: 100}  # all from flights in this world
  clip_length: 10  # decisions
  pilot_noise: 1.0  # the largest deviation of a flight's action error
  min_side: 0.02  # an object is labelled by the rule of dataset=robosub
  min_clarity: 0.02
  # The other sites' water. Its attenuation of green, times the gate's distance, lies in this range ...
  optical_depth: [0.3, 2.8]
  water:
    fog_density: [0, 1.2]  # ... unless that would be murkier than this
    fog_colour: [[0, 0.35], [0.3, 0.65], [0.25, 0.85]]
    sun_intensity: [0, 1.6]
    optics:
      types: [IB, II, II, II, III, III, 1C, 1C]
      halo: [0, 0.7]
      waves: [0.05, 1.0]
      caustics: [0, 0.8]
      reflection: [0.2, 1.0]
      particles: [0, 25]
      exposure: [0.4, 0.98]
      white_balance: [0, 0.25]
      blur: [0.1, 0.6]
      noise: [0, 1.2]

when:
  command=representations.train:
    # The frames are varied as they are rendered, so they need little augmentation. Many gates are barely visible.
    validation: {times: 4, frames: 2000}
    augment: {warp: 0, blur: 0, noise: 0, contrast: 0, recolour: 0.05}
    tiny_yolo:
      steps: 24000
      learning_rate: 0.005
      network:
        widths: [16, 32, 32, 32, 64, 64, 64]
        local_contrast: 8
        errors: absolute
        coord_weight: 1
        noobj_weight: 1
    yolo:
      steps: 6000
      network: {local_contrast: 8}

  model.stages=rdir:
    # An encoder for navigation sees only this world, so it spends none of its training on other sites.
    dataset: {train: 100000, varied_share: 0, flight_share: 0.1, clips: {train: 1500}}

# @package _global_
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

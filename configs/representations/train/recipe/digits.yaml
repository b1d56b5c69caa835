# @package _global_
image_size: [128, 128]
selection: {slots: 12, threshold: 0.2}
layout: wide
background: false
thumbnail: 0
augment: {flip: 0, warp: 0.5, zoom: [0.85, 1.1], stretch: 1.3, rotation: 3, blur: 0, noise: 0, contrast: 0}
ssd:
  steps: 6000
  batch_size: 32
  network:
    blocks: [[16], [32, 32], [48, 64], [96, 96]]
    extras: [64]
    box_sides: [0.16, 0.28, 0.6]
ssdir:
  steps: 1500
  network: {what_size: 64, what_width: 64, samples: 12}
ssdir_yolo:
  network: {what_size: 64, what_width: 64, mixer_width: 48, samples: 12}

# @package _global_
# The published sizes. What the papers omit (widths, exits, latent size and loss weights of SSDIR, and most step
# counts) is our choice. table/ holds the columns of table 4.4 that differ from its MOVi column, used here.
image_size: [416, 416]
layout: large
background: false
thumbnail: 0
selection: {slots: 32}
optimiser: {name: adam, weight_decay: 0, ramp: 0, decay: 0}
augment: {detail: 1}

tiny_yolo:
  steps: 70000
  batch_size: 30
  learning_rate: 0.0001
  network:
    widths: [16, 32, 64, 128, 256, 512, 1024, 512]
    halvings: 5
    pooling: true
    basic_exit: 5
    reach: 0.5

ssd:
  steps: 50000
  batch_size: 32
  learning_rate: 0.0003
  network:
    image_size: [300, 300]
    blocks: [[64], [128], [256, 256], [512, 512], [512, 512]]  # VGG11
    pooling: true
    extras: [512, 256, 256, 256]
    box_sides: [0.07, 0.15, 0.33, 0.51, 0.69, 0.87]

yolo: {steps: 50000, batch_size: 32, learning_rate: 0.0003}

ssdir:
  steps: 50000
  learning_rate: 0.0003
  network: {what_size: 64, what_width: 256, what_layers: 2, patch_size: 64, decoder_width: 32, samples: 32}

ssdir_yolo:
  steps: 50000
  batch_size: 64
  learning_rate: 0.0003
  network:
    mixer_width: 256
    what_size: 256
    what_width: 256
    what_layers: 5
    decoder_width: 256
    samples: 32
    negatives: 4

rdir:
  steps: 20000
  batch_size: 4
  learning_rate: 0.0001
  sequence: {cells: 2, conv_layers: 2, kernel: 5}

# @package _global_
# Multi-scale scattered MNIST.
dataset:
  name: digits
  image_size: [128, 128]
  train: 40000
  val: 1000
  test: 2500
  digits: [2, 6]
  sides: [20, 64]  # pixels across a digit's MNIST tile
  grids: [3]  # cells a side; each image draws one grid, and each digit a cell of its own
  jitter: 0.25  # how far a digit's centre strays from its cell's, in cells

when:
  command=representations.train:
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

  model.stages=detdiff:
    # DetDiff runs its detector at every step, so it takes the slim one, and sees the strokes through thumbnails.
    layout: slim
    thumbnail: 4
    selection: {threshold: 0.25}
    validation: {frames: 400, times: 4}
    yolo: {steps: 3000, batch_size: 32}
    detdiff:
      steps: 4000
      network:
        mixer_width: 48
        what_size: 64
        what_width: 64
        object_weight: 10
        decoder:
          autoencoder: {channels: 20}

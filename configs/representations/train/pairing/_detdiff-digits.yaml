# @package _global_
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

# @package _global_
# Multi-scale moving MNIST (table 4.1). The counts are of clips.
dataset:
  name: moving_digits
  image_size: [128, 128]
  train: 8000
  val: 200
  test: 2000
  clip_length: 10
  fps: 10
  digits: [2, 5]
  sides: [48, 72, 96]  # pixels across a digit's MNIST tile
  speed: 1.0  # the greatest on each axis, in images a second; 0 is "no translation"
  periods: [1.0, 1.5, 2.0]  # seconds
  amplitudes: [0.0, 0.1, 0.2, 0.3]  # [0] is "no scaling"

when:
  command=representations.train:
    image_size: [64, 64]  # half of the data's, since the smallest digit is still 17 pixels across
    selection: {slots: 12, threshold: 0.05}  # buried digits score low, and their latents still add to a sum
    layout: wide
    background: false
    thumbnail: 0
    augment: {flip: 0, warp: 0.5, zoom: [0.9, 1.1], stretch: 1.2, rotation: 3, blur: 0, noise: 0, contrast: 0}
    yolo: {steps: 4000}
    ssdir:
      network: {what_size: 64, what_width: 64, samples: 8}
    ssdir_yolo:
      steps: 1200
      network: {what_size: 128, what_width: 128, mixer_width: 64, samples: 8}
    rdir: {steps: 400}

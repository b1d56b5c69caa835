# @package _global_
# MOTChallenge sequences at data=.
dataset:
  name: mot

when:
  command=representations.train:
    # Footage of one place teaches little about the next, so frames are zoomed, recoloured and cluttered hard.
    image_size: [160, 224]
    selection: {slots: 32, threshold: 0.25}
    background: false
    thumbnail: 4
    validation: {frames: 200, times: 4}
    augment:
      detail: 2
      warp: 1
      zoom: [0.8, 4]
      stretch: 1.6
      rotation: 4
      aim: 0.8
      aim_height: [0.12, 0.7]
      blur: 0.2
      noise: 0.1
      noise_level: 8
      contrast: 0.8
      contrast_range: [0.5, 1.8]
      recolour: 0.7
      ghost: 0.6
    ssd: {steps: 4000, batch_size: 16}
    yolo: {steps: 4000, batch_size: 16}
    ssdir:
      steps: 600
      batch_size: 12
      augmented: true
      network: {what_size: 48, what_width: 64, samples: 12}
    ssdir_yolo:
      steps: 600
      batch_size: 12
      augmented: true
      network: {what_size: 48, what_width: 48, mixer_width: 32, samples: 12}
    rdir: {steps: 200, batch_size: 2, augmented: true}

# @package _global_
# A YOLO folder, COCO JSON, or unlabelled images and videos, at data=.
dataset:
  name: folder

when:
  command=representations.train:
    # A team's own photos are few and varied, so they are augmented more than generated frames.
    augment:
      detail: 2
      warp: 0.9
      zoom: [0.7, 1.6]
      stretch: 1.3
      rotation: 5
      contrast: 0.5
      recolour: 0.3
    tiny_yolo: {steps: 4000}
    ssd: {steps: 4000}
    yolo: {steps: 3000}

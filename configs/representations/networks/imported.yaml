# What an ultralytics checkpoint does not say about itself.
defaults:
  - _yolo_losses@network
  - _self_

network:
  image_size: [640, 640]  # unless it records the size that it was trained at
  selection: {slots: 32, threshold: 0.25, overlap: 0.45}

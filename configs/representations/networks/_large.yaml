# A CSP network of YOLOv4's widths and depths, with spatial pyramid pooling and a path-aggregation neck.
backbone:
  - [-1, 1, Conv, [32, 3, 1]]
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 1, C3, [64]]
  - [-1, 1, Conv, [128, 3, 2]]
  - [-1, 2, C3, [128]]
  - [-1, 1, Conv, [256, 3, 2]]
  - [-1, 8, C3, [256]]  # 6: stride 8
  - [-1, 1, Conv, [512, 3, 2]]
  - [-1, 8, C3, [512]]  # 8: stride 16
  - [-1, 1, Conv, [1024, 3, 2]]
  - [-1, 4, C3, [1024]]  # 10: stride 32
head:
  - [-1, 1, SPPF, [512, 5]]  # 11
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 8], 1, Concat, [1]]
  - [-1, 2, C3, [512, false]]  # 14
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 6], 1, Concat, [1]]
  - [-1, 2, C3, [256, false]]  # 17
  - [-1, 1, Conv, [256, 3, 2]]
  - [[-1, 14], 1, Concat, [1]]
  - [-1, 2, C3, [512, false]]  # 20
  - [-1, 1, Conv, [512, 3, 2]]
  - [[-1, 11], 1, Concat, [1]]
  - [-1, 2, C3, [1024, false]]  # 23
  - [[17, 20, 23], 1, Detect, [nc]]

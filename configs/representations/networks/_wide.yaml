# The slim layout with wider, deeper stages, for crowded scenes.
reg_max: 8
activation: nn.ReLU()
backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [-1, 1, Conv, [48, 3, 2]]
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 2, Bottleneck, [64]]  # 4: stride 8
  - [-1, 1, Conv, [128, 3, 2]]
  - [-1, 1, Bottleneck, [128]]  # 6: stride 16
  - [-1, 1, Conv, [128, 3, 2]]  # 7: stride 32
head:
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 6], 1, Concat, [1]]
  - [-1, 1, Conv, [96, 1, 1]]  # 10
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 4], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 3, 1]]  # 13
  - [-1, 1, Conv, [64, 3, 2]]
  - [[-1, 10], 1, Concat, [1]]
  - [-1, 1, Conv, [96, 3, 1]]  # 16
  - [-1, 1, Conv, [64, 3, 2]]
  - [[-1, 7], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1, 1]]  # 19
  - [[13, 16, 19], 1, Detect, [nc]]

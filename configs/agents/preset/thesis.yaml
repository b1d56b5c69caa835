# @package _global_
# The published sizes: tables 2.3 and 2.7, at 416 px. A detector of that size is too large to ship; train one with
# `python -m representations.train model=tiny_yolo preset=thesis` and pass vision.weights=PATH.
preset:
  minibatches: 4
  detector: null
  image_size: [416, 416]
  layers: [64, 64, 64, 64]
  map_layers: [1024, 256, 64, 64]
  map_vision_layers: [1024, 256]
  conv_layers: [256, 64, 64, 64]
  conv_vision_layers: [256]
when:
  backend.name=twin: {num_envs: 12}  # Unity has one for each worker
policy:
  memory: 256
  convolutions: [[32, 8, 4], [64, 4, 2], [64, 3, 1]]
  convolution_output: 512
  log_std: ${if:${teacher},-2.5,0}
evaluation:
  interval: 50_000
  episodes: 180
algo:
  rollout: 30
  learning_rate: 2.5e-4
  final_learning_rate_share: 1
  reward_scale: 1

# `_self_` comes first, so that each option can carry its own step budget and settings.
defaults:
  - _self_
  - env
  - workers
  - algo: ppo
  - preset: small
  - vision: basic
  - optional course: _${task}-${algo}-${preset}
  - optional pace: _${backend}-${preset}

out: null  # a new folder under runs/
resume: null  # a run's folder
seed: 0
steps: 600_000  # decisions
num_envs: 768
vision:
  name: ${chosen.vision}
perception:
  placement: auto  # workers, driver, or auto: the driver on a GPU
precision: auto  # of the layers before the LSTM: float32, bfloat16, or auto: that where native
policy:
  vision_layers: []  # after a feature map, before it joins the sensors
  layers: ${preset.layers}
  memory: 64
  object_width: 64
  convolutions: [[16, 8, 4], [32, 4, 2], [32, 3, 1]]  # filters, kernel, stride
  convolution_output: 128
  log_std: -0.3
evaluation:
  interval: 200_000  # decisions
  episodes: 384  # each time, to choose model.pt
  final_episodes: 1000  # on other seeds, for metrics.json

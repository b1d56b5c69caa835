# `_self_` comes first, so that each option can bring its own settings. Where two disagree, the later one counts.
defaults:
  - _self_
  - world
  - reward: complex
  - task: reach
  - workers
  - algo: ppo
  - preset: small
  - vision: basic
  - backend: twin

# Sizes on which a task, an algorithm and a back end all have a say. Their files change them here, where other commands
# can pass over them, and not under their own names. These values suit a field task.
suggested:
  train:
    steps: {task: 1_500_000, algo: 0, vision: 0}  # the largest entry counts
    workers: 12
    num_envs: 384
    rollout: 32
    minibatches: 12
    gamma: 0.98  # the reward is dense, so a short horizon learns fastest
    gae_lambda: 0.92
    evaluation: {interval: 500_000, episodes: 384, final_episodes: 1000}

out: null  # a new folder under runs/
resume: null  # a run's folder
seed: 0
steps: ${largest:${suggested.train.steps}}  # decisions
workers: ${suggested.train.workers}  # Ray actors; 0 stays in this process
num_envs: ${suggested.train.num_envs}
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
  interval: ${suggested.train.evaluation.interval}  # decisions
  episodes: ${suggested.train.evaluation.episodes}  # each time, to choose model.pt
  final_episodes: ${suggested.train.evaluation.final_episodes}  # on other seeds, for metrics.json

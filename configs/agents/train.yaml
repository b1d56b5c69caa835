# `_self_` comes first, so that each option can bring its own settings. Where two disagree, the later one counts.
defaults:
  - _self_
  - world
  - reward: complex
  - task: reach
  - workers
  - algo: ppo
  - backend: twin
  - preset: small
  - vision: basic

# These values suit a field task.
out: null  # a new folder under runs/
resume: null  # a run's folder
seed: 0
budgets: {task: "${if:${teacher},800_000,1_500_000}", algo: 0, vision: 0}  # the steps that each option asks for
steps: ${largest:${budgets}}  # decisions
workers: 12  # Ray actors; 0 stays in this process
num_envs: ${if:${teacher},512,384}
algo:
  rollout: ${if:${teacher},16,32}  # decisions per env between updates
  gamma: 0.98  # the reward is dense, so a short horizon learns fastest
  gae_lambda: 0.92
preset:
  minibatches: ${if:${teacher},8,12}
vision:
  name: ${chosen.vision}
perception:
  placement: auto  # workers, driver, or auto: the driver on a GPU
precision: auto  # of the layers before the LSTM: float32, bfloat16, or auto: that where native
policy:
  vision_layers: ${if:${teacher},[128],[]}  # after a feature map, before it joins the sensors
  layers: ${preset.layers}
  memory: ${if:${teacher},128,64}
  object_width: 64
  convolutions: [[16, 8, 4], [32, 4, 2], [32, 3, 1]]  # filters, kernel, stride
  convolution_output: 128
  log_std: ${if:${teacher},-2.5,-0.3}
  cell_layers: ${if:${teacher},[64,48],null}  # read a feature map cell by cell, in place of all at once
  bottleneck: ${if:${teacher},16,null}  # the numbers that get through of a frame; a teacher says what five should be
  estimates: ${teacher}  # whether the task is done, where the goal is, and how it moves
teacher: ${if:${oc.select:reward.passage,null},true,false}  # imitate the pilot first; not with the thesis's rewards
imitation:
  share: 0.92  # of the steps; the rest are the algorithm's
  demonstration: 0.12  # the share of the imitation over which the student takes over from the teacher
  coast: 2  # s that an episode goes on after its success
  replay_megabytes: 600
  reuse: 8  # times that a decision is learnt from
  sequences: 16  # in a batch
  sequence_length: 96  # decisions
  learning_rate: 0.008
  optimiser: {name: muon, weight_decay: 0.12, ramp: 0.02, decay: 0.7, max_gradient: 1}
  weights: {action: 1, change: 0.3, done: 0.2, truth: 0.7, sighting: 0.7}
  critic_updates: 3  # the algorithm's first, in which the actor stands still
  reinforcement_rate: 0.05  # multiplies algo.learning_rate after those
evaluation:
  interval: ${if:${teacher},1_000_000,500_000}  # decisions
  episodes: 384  # each time, to choose model.pt
  final_episodes: 1000  # on other seeds, for metrics.json

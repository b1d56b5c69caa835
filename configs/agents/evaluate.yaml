# The scene, the task and the reward are those the model was trained with, except where an override says otherwise.
defaults:
  - workers
  - _self_
  - env

suggested:  # a back end's file may change these
  evaluate: {episodes: 1000, num_envs: 50, workers: 0}

model: ???  # a model file or a run's folder, `pretrained`, `pretrained-pass`, `servo` or `pilot`
out: null  # a new folder under runs/
episodes: ${suggested.evaluate.episodes}
seed: 0
num_envs: ${suggested.evaluate.num_envs}
workers: ${suggested.evaluate.workers}
video_episodes: 4
robustness: false  # fly the episodes again under each of a real vehicle's faults, and the servo too
servo:
  weights: null  # its detector; by default, the shipped one that suits the water

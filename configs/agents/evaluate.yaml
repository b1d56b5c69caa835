# The scene, the task and the reward are those the model was trained with, except where an override says otherwise.
defaults:
  - workers
  - _self_
  - env

model: ???  # a model file or a run's folder, `pretrained`, `pretrained-pass`, `servo` or `pilot`
out: null  # a new folder under runs/
episodes: 1000
seed: 0
num_envs: 50
workers: 0
video_episodes: 4
robustness: false  # fly the episodes again under each of a real vehicle's faults, and the servo too
servo:
  weights: null  # its detector; by default, the shipped one that suits the water

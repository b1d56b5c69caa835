# The scene, the task and the reward are those the model was trained with, except where an override says otherwise.
defaults:
  - workers
  - _self_
  - env
  - optional pace: _${backend}-evaluate

model: ???  # a model file or a run's folder, `pretrained`, or `pilot`
out: null  # a new folder under runs/
episodes: 1000
seed: 0
num_envs: 50
workers: 0
video_episodes: 4

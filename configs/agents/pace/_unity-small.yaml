# @package _global_
# A dozen slow envs in place of hundreds of fast ones: longer rollouts fill a batch, and evaluations are shorter.
defaults: [_unity-thesis, _self_]
algo:
  rollout: 128
evaluation:
  interval: 50_000
  episodes: 48

# @package _global_
defaults: [_pass, _self_]
num_envs: 384
algo:
  rollout: 32
  minibatches: 12
  gae_lambda: 0.92

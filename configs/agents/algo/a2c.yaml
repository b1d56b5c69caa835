# @package _global_
# A2C is PPO with one pass over one batch, in which the probability ratio is 1 and so nothing is clipped.
defaults: [ppo@algo, _self_]
budgets: {algo: 1_500_000}
num_envs: 192
algo:
  name: a2c
  rollout: 8
  epochs: 1
  minibatches: 1
  optimiser: rmsprop
  learning_rate: 2.0e-3
  gae_lambda: 1.0
  normalise_advantage: false

# A2C is PPO with one pass over one batch, in which the probability ratio is 1 and so nothing is clipped.
defaults: [ppo, _self_]
name: a2c
rollout: 8
epochs: 1
minibatches: 1
optimiser: rmsprop
learning_rate: 1.0e-3
gae_lambda: 1.0
normalise_advantage: false

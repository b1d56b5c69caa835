# The rollout, gamma and gae_lambda depend on the task, so they are in train.yaml.
name: ppo
epochs: 4
minibatches: ${preset.minibatches}  # of whole envs
optimiser: adam
learning_rate: 3.0e-3
final_learning_rate_share: 0.05  # it falls linearly to this share
clip: 0.2
normalise_advantage: true
entropy_weight: 0.0
value_weight: 0.5
max_grad_norm: 0.5
reward_scale: 0.1

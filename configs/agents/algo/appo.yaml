# @package _global_
# Asynchronous PPO on RLlib. Each worker flies its own copy of the policy, so a slow simulator holds up no other.
defaults: [ppo@algo, _self_]
budgets: {algo: 1_200_000}
teacher: false
workers: 2  # each runs torch and RLlib, so on the twin more workers than cores only cost time
num_envs: 128
algo:
  name: appo
  rollout: 16  # decisions per env in a worker's report
  epochs: 3  # times that each batch is learned from
  minibatches: 1  # batches to one report from every worker
  learning_rate: 1.5e-3
  clip: 0.2
  # V-trace takes the place of these two.
  gae_lambda: 1.0
  normalise_advantage: false

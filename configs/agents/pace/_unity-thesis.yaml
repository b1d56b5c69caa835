# @package _global_
workers: 12
num_envs: null  # one player for each worker
evaluation:
  final_episodes: 180

# @package _global_
num_envs: null  # one player for each worker
evaluation:
  final_episodes: 180

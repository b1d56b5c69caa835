# @package _global_
# Episodes are three times as long as the thesis's. The reward is dense, so a short horizon learns fastest.
steps: 1_500_000
algo:
  gamma: 0.98
evaluation:
  interval: 500_000

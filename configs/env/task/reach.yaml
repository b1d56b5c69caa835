# @package _global_
# The thesis's task: touch the zone in front of the gate.
task:
  name: reach
  max_steps: 4000  # physics steps
  stages:
    - {kind: reach, prop: gate}
# Its episodes are a third as long as a field task's, so it needs less than agents.train's own sizes.
suggested:
  train:
    steps: {task: 600_000}
    teacher: false
    num_envs: 768
    rollout: 16
    minibatches: 8
    gamma: 0.99
    gae_lambda: 0.95
    evaluation: {interval: 200_000}

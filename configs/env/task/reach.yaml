# @package _global_
# The thesis's task: touch the zone in front of the gate.
task:
  name: reach
  max_steps: 4000  # physics steps
  stages:
    - {kind: reach, prop: gate}
# Its episodes are a third as long as a field task's, so it needs less than agents.train's own sizes.
when:
  command=agents.train:
    budgets: {task: 600_000}
    teacher: false
    num_envs: 768
    algo: {rollout: 16, gamma: 0.99, gae_lambda: 0.95}
    preset: {minibatches: 8}
    evaluation: {interval: 200_000}

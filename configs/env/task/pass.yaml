# @package _global_
# Take the whole hull through the gate's opening, touching nothing.
defaults:
  - override /scene: open
  - override /reward: pass
task:
  name: pass
  max_steps: 4000  # physics steps
  stages:
    - {kind: pass, prop: gate}

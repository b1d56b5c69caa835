# @package _global_
# Find the buoy, and hold station 1 m before it for 3 s.
defaults:
  - override /scene: buoy
  - override /reward: pass
task:
  name: buoy
  max_steps: 3000  # physics steps
  stages:
    - {kind: hold, prop: buoy, distance: 1, seconds: 3}

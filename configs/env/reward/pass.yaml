# Our reward for any task: see docs/tasks.md. Of the thesis's constants it pays only `fatal` and `contact`.
defaults: [_constants, _self_]
name: pass
passage:
  behind: 1.0  # m from the gate's target point to the goal
  below: 0.2  # m; the default gate has plates hanging from its bar
  closing: 1.0  # for each metre closed on the goal, seen from above
  levelling: 2.0  # for each metre of height
  lining_up: 6.0  # for each radian towards the gate's axis, seen from the goal
  looking_away: 0.1  # the cost of a decision with the goal astern; nothing with it ahead
  action_change: 0.3  # the cost of changing every action by 1
  decision: 0.02  # the cost of any decision
  success: 10  # for each stage

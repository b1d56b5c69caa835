# @package _global_
# The true box of the task's prop, with no rendering.
vision:
  _target_: perception.plain.Oracle

# @package _global_
# The gate's true box, with no rendering.
vision:
  _target_: perception.plain.Oracle

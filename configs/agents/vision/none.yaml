# @package _global_
# The blind control: sensors only.
vision:
  _target_: perception.plain.Blind

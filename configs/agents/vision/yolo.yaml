# @package _global_
# The boxes and class scores of a multi-scale YOLO, as a set.
vision:
  _target_: perception.trained.ObjectSlots
  weights: ${pool_only:yolo}

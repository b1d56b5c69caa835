# @package _global_
# The detector's most confident box.
vision:
  _target_: perception.trained.DetectorExits
  weights: ${preset.detector}
  exits: [box]

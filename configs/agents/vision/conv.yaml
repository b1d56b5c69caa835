# @package _global_
# Pixels, for a convolutional network that trains with the policy.
budgets: {vision: 1_000_000}
vision:
  _target_: perception.plain.Pixels
  image_size: ${preset.image_size}
policy:
  layers: ${preset.conv_layers}

# @package _global_
defaults: [bbox, _self_]
budgets: {vision: 1_000_000}
vision:
  exits: [pixels, box]
policy:
  layers: ${preset.conv_layers}

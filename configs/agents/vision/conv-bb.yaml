# @package _global_
defaults: [bbox, _self_]
vision:
  exits: [pixels, box]
policy:
  layers: ${preset.conv_layers}

# @package _global_
# TinyYOLO's mid-level feature map.
defaults: [bbox, _self_]
vision:
  exits: [basic]
policy:
  layers: ${preset.map_layers}

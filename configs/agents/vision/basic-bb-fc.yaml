# @package _global_
defaults: [basic-bb, _self_]
policy:
  vision_layers: ${preset.map_vision_layers}
  layers: ${preset.layers}

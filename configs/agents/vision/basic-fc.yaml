# @package _global_
defaults: [basic, _self_]
policy:
  vision_layers: ${preset.map_vision_layers}
  layers: ${preset.layers}

# @package _global_
defaults: [conv-bb, _self_]
policy:
  vision_layers: ${preset.conv_vision_layers}
  layers: ${preset.layers}

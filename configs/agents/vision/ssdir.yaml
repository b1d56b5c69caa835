# @package _global_
# SSDIR's object latents, as a set.
defaults: [yolo, _self_]
vision:
  weights: ${pool_only:ssdir}

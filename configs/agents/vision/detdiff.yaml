# @package _global_
# DetDiff's object latents, as a set. Only its encoder runs, which needs no diffusers.
defaults: [yolo, _self_]
vision:
  weights: ${pool_only:detdiff}

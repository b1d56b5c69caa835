# @package _global_
# RDIR's object latents, as a set, with a memory for each env.
defaults: [yolo, _self_]
vision:
  weights: ${pool_or_field:pretrained-rdir,pretrained-field-rdir}

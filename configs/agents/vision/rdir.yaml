# @package _global_
# RDIR's object latents, as a set, with a memory for each env.
defaults: [yolo, _self_]
vision:
  weights: ${oc.select:preset.rdir,pretrained-rdir}

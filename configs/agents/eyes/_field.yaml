# @package _global_
# Where the task or the water is not the thesis's, the shipped networks are those that have seen it.
preset:
  detector: pretrained-field
  rdir: pretrained-field-rdir

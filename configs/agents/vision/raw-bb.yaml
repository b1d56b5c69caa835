# @package _global_
defaults: [raw, _self_]
vision:
  exits: [raw, box]

# @package _global_
defaults: [basic, _self_]
vision:
  exits: [basic, box]

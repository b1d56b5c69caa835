# @package _global_
# TinyYOLO's last feature map.
defaults: [basic, _self_]
vision:
  exits: [raw]

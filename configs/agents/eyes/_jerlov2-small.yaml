# @package _global_
defaults: [_field]

# @package _global_
defaults: [_pass]

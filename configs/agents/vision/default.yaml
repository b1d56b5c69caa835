# @package _global_
# The thesis's name for bbox.
defaults: [bbox]

# @package _global_
# DetDiff without the per-object loss of equation 5.7.
detdiff:
  network: {object_weight: 0}

# @package _global_
# DetDiff without the positional encoding of equation 5.1. Rotary attention goes with it.
detdiff:
  network:
    decoder: {positional: false}

# What every command that reads or makes data shares.
defaults:
  - world
  - _self_

data: null
backend: {name: twin}
seed: 0
out: null

defaults:
  - _inference
  - _self_

source: ???  # an image
remove: []  # an object's number, or a list of them
move: []  # [number, x, y] with the new centre in fractions of the image, or a list of those
seed: 0  # of the noise that DetDiff draws from
out: null

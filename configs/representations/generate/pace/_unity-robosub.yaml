# @package _global_
# Unity labels only the stills of its data-collection mode, and is slow, so these are the thesis's numbers.
dataset:
  train: 4000
  val: 400
  test: 400
  flight_share: 0
  clips: {train: 0, val: 0, test: 0}

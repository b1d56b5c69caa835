# @package _global_
dataset:
  image_size: [416, 416]
  train: 4000
  val: 400
  test: 400
  flight_share: 0
  clips: {train: 400, val: 40, test: 40}

# @package _global_
ssdir_yolo:
  batch_size: 4
  network: {what_size: 128, decoder_width: 128}

# @package _global_
image_size: [128, 128]
rnn: bigru
ssdir_yolo:
  batch_size: 256
  network: {what_size: 64, what_layers: 3, decoder_width: 16}
rdir: {batch_size: 32}

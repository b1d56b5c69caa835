# Multi-scale moving MNIST (table 4.1). The counts are of clips.
name: moving_digits
image_size: [128, 128]
train: 8000
val: 200
test: 2000
clip_length: 10
fps: 10
digits: [2, 5]
sides: [48, 72, 96]  # pixels across a digit's MNIST tile
speed: 1.0  # the greatest on each axis, in images a second; 0 is "no translation"
periods: [1.0, 1.5, 2.0]  # seconds
amplitudes: [0.0, 0.1, 0.2, 0.3]  # [0] is "no scaling"

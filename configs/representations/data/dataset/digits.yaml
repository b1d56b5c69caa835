# Multi-scale scattered MNIST.
name: digits
image_size: [128, 128]
train: 40000
val: 1000
test: 2500
digits: [2, 6]
sides: [20, 64]  # pixels across a digit's MNIST tile
grids: [3]  # cells a side; each image draws one grid, and each digit a cell of its own
jitter: 0.25  # how far a digit's centre strays from its cell's, in cells

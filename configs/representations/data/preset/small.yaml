# @package _global_
# The sizes of train.yaml and of the data set's own file, which learn on two CPU cores.

# @package _global_
# The sizes of train.yaml and the data set's recipe, which learn on two CPU cores.

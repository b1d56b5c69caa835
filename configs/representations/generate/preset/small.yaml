# @package _global_
# The sizes in each data set's own file.

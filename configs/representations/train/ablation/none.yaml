# @package _global_
# DetDiff with all of its detection guidance.

# @package _global_
# Selects the published sizes, where they differ.

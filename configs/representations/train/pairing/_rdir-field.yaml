# @package _global_
# An encoder for navigation sees only this world, so it spends none of its training on other sites.
dataset: {train: 100000, varied_share: 0, flight_share: 0.1, clips: {train: 1500}}

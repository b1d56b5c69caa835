# @package backend
# The scene ported to today's ML-Agents.
protocol: current

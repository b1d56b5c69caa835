# @package backend
# The public TRANSDEC scene as it is, with ML-Agents 0.7.
protocol: api7

"""Bodies in water and what their sensors see, as a batch of numba kernels.

The world frame is Unity's: left-handed, x right, y up, z forward, in metres. Positive pitch is nose down, positive
yaw a right turn, and positive roll lifts the right side.
"""

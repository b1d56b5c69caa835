"""A batched numba twin of the RoboSub scene.

The world frame is Unity's: left-handed, x right, y up, z forward, in metres. Positive pitch is nose down, positive
yaw a right turn, and positive roll lifts the right side.
"""

# The Unity scene's vehicle: a solid box, weightless under water. SI units.
size: [0.30, 0.12, 0.24]  # wide, high, long
mass: 20.0
drag: 2.0
angular_drag: 2.0
max_force: 50.0  # on each body axis
max_yaw_torque: 0.5
levelling_torque: 1.2  # times the sine of pitch or roll
surfaced_gravity: 5.0

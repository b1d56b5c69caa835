# Tables 2.3 and 2.6 of the thesis, shared by every form of the reward.
# 2.14: the position term falls to `position_level` at `position_reach` metres along the gate's x, y and z.
position_level: [0.3, 0.3, 0.3]
position_reach: [0.8, 0.5, 2.0]
# 2.16 and 2.17 divide by the vehicle's nominal top speeds, in m/s and rad/s.
top_speed: 1.25
top_yaw_rate: 1.016
# 2.18 and 2.21
halfway_discount: 0.1
final_success_discount: 0.5
# 2.27 and 2.29
weights: {velocity: 0.8, yaw_rate: 0.2, position: 0.1, rotation: 0.2}
bias: 0.2
# 2.19
success: {scale: 50, rotation: 0.2, position: 0.1}
contact: -1
fatal: -10

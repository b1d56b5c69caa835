position: [0, 0.05, 0.35]  # right, up, forward
field_of_view: 64
near: 0.1

position: [-0.045, 0, 0.12]  # body frame: right, up, forward
field_of_view: 83.97  # horizontal, degrees; pixels are square
near: 0.3

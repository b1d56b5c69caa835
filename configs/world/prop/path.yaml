# RoboSub 2018's path marker: two orange strips that meet at 45°.
solid: false
quads:
  - corners: [[0.075, 0, 0.02], [0.075, 0, -0.74], [-0.075, 0, -0.74], [-0.075, 0, 0.02]]
    front: &orange [0.9, 0.35, 0]
    back: *orange
  - corners: [[-0.06718, 0, 0.03889], [0.47023, 0, 0.57629], [0.57629, 0, 0.47023], [0.03889, 0, -0.06718]]
    front: *orange
    back: *orange

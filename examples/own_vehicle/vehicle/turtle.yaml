# A heavier vehicle with six thrusters, so that nothing but buoyancy holds its pitch. The rest is the BlueROV2's.
defaults: [bluerov2, _self_]
size: [0.6, 0.35, 0.7]
mass: 28
inertia: {roll: 0.9, pitch: 1.2, yaw: 1.6}
centre_of_buoyancy: [0, 0.06, 0]
thrusters:
  - {position: [0.2, 0, 0.25], direction: [-1, 0, 1], force: 45}
  - {position: [-0.2, 0, 0.25], direction: [1, 0, 1], force: 45}
  - {position: [0.2, 0, -0.25], direction: [1, 0, 1], force: 45}
  - {position: [-0.2, 0, -0.25], direction: [-1, 0, 1], force: 45}
  - {position: [0.25, 0.1, 0], direction: [0, 1, 0], force: 45}
  - {position: [-0.25, 0.1, 0], direction: [0, 1, 0], force: 45}

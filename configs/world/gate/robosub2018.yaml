# Gate frame, in metres: origin at the foot of one post, x along the bar, y up, z normal to the opening.
target: [1.562, 0.8, 0]
# Invisible triggers: the hull touching the first is a success, and the second a miss.
target_zone: {centre: [1.6, -0.9, 0], size: [2.5, 4, 3]}
miss_zone: {centre: [1.6, -0.9, 0], size: [50, 50, 2.5]}
pipes:
  - {start: [0, 0, 0], end: [0, 0.14, 0], radius: 0.039, colour: &grey [0.18, 0.18, 0.18]}
  - {start: [0, 0.14, 0], end: [0, 1.37, 0], radius: 0.039, colour: &orange [0.8, 0.19, 0]}
  - {start: [0, 1.37, 0], end: [0, 1.6, 0], radius: 0.039, colour: *grey}
  - {start: [3.124, 0, 0], end: [3.124, 0.14, 0], radius: 0.039, colour: *grey}
  - {start: [3.124, 0.14, 0], end: [3.124, 1.37, 0], radius: 0.039, colour: *orange}
  - {start: [3.124, 1.37, 0], end: [3.124, 1.6, 0], radius: 0.039, colour: *grey}
  - {start: [0.039, 1.562, 0], end: [1.562, 1.562, 0], radius: 0.038, colour: *grey}
  - {start: [1.562, 1.562, 0], end: [3.085, 1.562, 0], radius: 0.038, colour: &red [0.8, 0, 0.02]}
# Flat panels in the plane of the opening. `front` is the colour seen from -z.
plates:
  - {x: [1.359, 1.562], y: [1.219, 1.524], front: &black [0.02, 0.02, 0.02], back: *black}
  - {x: [1.562, 1.765], y: [1.219, 1.524], front: *red, back: *black}
  - {x: [2.843, 3.046], y: [0.305, 1.524], front: *red, back: *red}

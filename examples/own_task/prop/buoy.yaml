# An orange buoy, 0.3 m across. Its origin, which is also its target, is its centre.
balls:
  - {centre: [0, 0, 0], radius: 0.15, colour: [0.95, 0.3, 0.02]}

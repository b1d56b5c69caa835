# Each [low, high] is drawn uniformly once per episode.
fog_density: [0.15, 0.35]  # per metre
fog_colour: [[0.22, 0.22], [0.65, 0.65], [0.5, 0.8]]
sun_pitch: [30, 150]  # degrees above the horizon
sun_yaw: [-180, 180]
sun_intensity: [0.1, 1.0]
sun_colour: [1, 0.96, 0.84]
ambient: 0.55
optics: null  # plain fog and a perfect camera; ocean.yaml shows the rest

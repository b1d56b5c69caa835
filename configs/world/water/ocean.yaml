# Natural water through a real camera. Each [low, high] is drawn uniformly once per episode.
fog_density: [0.06, 0.30]  # attenuation of green, per metre; the type's other coefficients keep their proportions to it
# Our own factor in the derived backscatter: endless water is this times b / (a + b) as bright as a white floor would be.
fog_colour: [[0.25, 0.4], [0.35, 0.5], [0.35, 0.5]]
sun_pitch: [42, 138]  # degrees above the horizon; refraction keeps it this high
sun_yaw: [-180, 180]
sun_intensity: [0.1, 1.0]
sun_colour: [1, 0.96, 0.84]
ambient: 0.55
optics:
  types: [I, IA, IB, II, III, 1C]  # one is drawn
  # Jerlov's types: red, green and blue, per metre. Absorption a and scattering b are from Droske et al. (SIGGRAPH 2023
  # course), and dimming Kd from Jerlov (1976), both as read from public transcriptions.
  table:
    I: {absorption: [0.309, 0.053, 0.009], scattering: [0.001, 0.002, 0.004], dimming: [0.36, 0.063, 0.019]}
    IA: {absorption: [0.309, 0.054, 0.014], scattering: [0.002, 0.004, 0.007], dimming: [0.37, 0.067, 0.026]}
    IB: {absorption: [0.309, 0.054, 0.015], scattering: [0.045, 0.054, 0.070], dimming: [0.375, 0.072, 0.036]}
    II: {absorption: [0.310, 0.054, 0.016], scattering: [0.270, 0.365, 0.516], dimming: [0.40, 0.089, 0.068]}
    III: {absorption: [0.310, 0.056, 0.031], scattering: [0.737, 0.998, 1.413], dimming: [0.445, 0.12, 0.135]}
    1C: {absorption: [0.316, 0.067, 0.105], scattering: [0.274, 0.372, 0.526], dimming: [0.45, 0.12, 0.25]}
  halo: [0.1, 0.5]  # how much brighter the water is towards the sun, and darker away from it
  waves: [0.2, 1.0]  # 0 is a still mirror
  caustics: [0.1, 0.8]  # the share of the sunlight that the waves gather into lines
  reflection: [0.5, 1.0]  # of objects in the surface
  particles: [0, 10]  # per cubic metre
  exposure: [0.45, 0.85]  # the mean to which the camera brings its brightest channel, as a share of white
  white_balance: [0, 0.3]  # 1 would bring the other channels to the same mean
  blur: [0.2, 0.55]  # deviation in pixels
  noise: [0.3, 1.5]  # deviation in grey levels

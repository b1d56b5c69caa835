# The gate in the pool. Half of the stills have no gate, and half of the staged ones have distractors.
name: robosub
image_size: [96, 96]
train: 60000
val: 2000
test: 4000
flight_share: 0.5  # of the stills; the rest are staged as in the thesis
clips: {train: 1500, val: 100, test: 100}
clip_length: 10  # decisions
pilot_noise: 1.5  # the largest deviation of a flight's action error
# An object is labelled if both sides of its box in the image exceed this share of the image ...
min_side: 0.02
min_clarity: 0.02  # ... and the fog lets this much of its colour through: 11 m in the murkiest default water

when:
  backend.name=unity:
    # Unity labels only the stills of its data-collection mode, and is slow, so these are the thesis's numbers.
    train: 4000
    val: 400
    test: 400
    flight_share: 0
    clips: {train: 0, val: 0, test: 0}

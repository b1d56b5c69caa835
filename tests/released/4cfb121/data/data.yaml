train: images/train
val: images/val
names:
  0: gate
  1: path
  2: dice
  3: roulette
  4: dispenser
  5: slots

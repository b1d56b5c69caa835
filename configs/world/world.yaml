defaults:
  - scene: transdec
  - gate: robosub2018
  # What a scene can place, beside the gate. A scene's own defaults can add more in the same way.
  - prop@props.path: path
  - prop@props.dice: dice
  - prop@props.roulette: roulette
  - prop@props.dispenser: dispenser
  - prop@props.slots: slots
  - vehicle: box
  - camera: front
  - water: pool

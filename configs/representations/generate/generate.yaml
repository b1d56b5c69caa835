defaults:
  - data
  - backend: twin
  - dataset: robosub
  - reward: null
  - task: null  # one brings its scene, and is what the pilot flies
  - preset: small

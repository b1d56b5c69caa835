defaults:
  - data
  - dataset: robosub
  - preset: small
  - optional published: ${preset}-${dataset}

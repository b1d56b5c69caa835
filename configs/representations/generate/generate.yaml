defaults:
  - data
  - backend: twin
  - dataset: robosub
  - preset: small
  - optional published: ${preset}-${dataset}
  - optional pace: _${backend}-${dataset}

model: ???  # a model file or a run's folder, `pretrained` or `pretrained-pass`
out: null  # a new folder under runs/

model: ???  # a model file or a run's folder, or `pretrained`
out: null  # a new folder under runs/

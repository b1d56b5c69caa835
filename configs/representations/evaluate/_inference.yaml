model: ???  # a model file, a run's folder, a shipped name, or an ultralytics .pt
device: auto
threshold: null  # the least confidence of an object; null is the model's own
slots: null  # the most objects in a frame; null is the model's own

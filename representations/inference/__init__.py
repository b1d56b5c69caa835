"""Run a trained model over footage and pictures."""

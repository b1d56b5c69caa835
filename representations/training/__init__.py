"""One training loop, and the stages that lead to each model."""

"""Tasks: lists of stages over a scene's props, with their outcomes and rewards."""

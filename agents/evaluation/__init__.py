"""Flying a policy for a number of episodes and scoring it, for `agents.evaluate` and during training."""

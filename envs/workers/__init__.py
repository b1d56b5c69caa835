"""A batch of envs on Ray actors. Nothing imports Ray until a session starts."""

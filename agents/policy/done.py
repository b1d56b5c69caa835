"""When a policy holds its task finished. It has a file of its own because a vehicle reads it too, without torch."""

DONE = 0.5  # the probability from which a task counts as done

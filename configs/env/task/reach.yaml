# The thesis's task: touch the zone in front of the gate.
max_steps: 4000  # physics steps

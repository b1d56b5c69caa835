# The thesis's task: touch the zone in front of the gate.
name: reach
max_steps: 4000  # physics steps

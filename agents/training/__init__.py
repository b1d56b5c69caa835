"""What `agents.train` does: set a run up, loop over updates, and report its progress."""

"""What `agents.fly` runs on an ArduSub vehicle. It needs no torch, numba or Ray, and its first duty is to stop."""

"""What `agents.simulate` runs: the twin in real time, behind the sockets of an ArduSub vehicle."""

"""A stand-in for a Unity player: it serves the twin over real gRPC, with the scene's quirks and faults to order."""

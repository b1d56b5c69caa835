"""Frozen vision: frames in, the policy's features out. Ray workers import only the modules that need no torch."""

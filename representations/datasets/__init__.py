"""Frames and clips with their boxes: generated, read from disk, and written to disk."""

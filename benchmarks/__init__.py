"""Measurements of speed, and the thesis's study. None of it ships in the wheel."""

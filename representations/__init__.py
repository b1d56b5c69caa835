"""Detectors and object-centric encoders, with their data, training and evaluation."""

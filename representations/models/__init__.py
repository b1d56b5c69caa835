"""What detectors and object models share: their interface, sizes, layers and files."""

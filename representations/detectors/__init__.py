"""Object detectors behind one interface: TinyYOLO, SSD and a multi-scale ultralytics YOLO."""

stages: [tiny_yolo]

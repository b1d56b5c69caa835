stages: [yolo]

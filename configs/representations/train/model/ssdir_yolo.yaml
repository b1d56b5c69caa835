stages: [yolo, ssdir_yolo]

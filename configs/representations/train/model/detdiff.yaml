stages: [yolo, detdiff]

stages: [yolo, ssdir_yolo, rdir]

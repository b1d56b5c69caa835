# A YOLO folder, COCO JSON, or unlabelled images and videos, at data=.
name: folder

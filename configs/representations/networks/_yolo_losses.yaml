kind: yolo
box_weight: 7.5
class_weight: 0.5
edge_weight: 1.5

defaults:
  - _inference
  - _self_

source: ???  # a video, a ROS bag, an image, or a folder of those
fps: 10  # of the annotated video, when the source has no frame rate
video_width: 640
labels: false  # also write the frames and their boxes as a YOLO folder, for correcting
label_interval: 0.5  # s between the frames of a video that go into it; 0 takes all
out: null

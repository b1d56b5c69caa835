defaults:
  - _inference
  - _self_

source: ???  # a video, a ROS bag, an image, or a folder of those
fps: 10  # of the annotated video, when the source has no frame rate
video_width: 640
out: null

defaults:
  - _inference
  - _self_

source: ???  # a video, an image, or a folder of either
fps: 10  # of the annotated video, when the source has no frame rate
video_width: 640
out: null

defaults:
  - _inference
  - data
  - dataset: robosub
  - _self_

task: detection
split: null  # null is the first that exists of test, val and train, or all of a folder with no splits
control: true  # score an untrained encoder over the same detector too

probe:
  frames: 40000  # of the train split, to fit on
  regularisation: 1.0  # of the logistic regression: 1 / C
  held_out: 0.2  # the end of the data that is scored, if there is no other split
  plotted: 1500  # objects in the t-SNE picture

tracking:
  patience: 5  # frames that a track outlives its last match
  memory: 0.5  # weight of a track's past in its latent; 0, with patience 0, matches consecutive frames only
  min_cosine: 0.0
  min_iou: 0.1

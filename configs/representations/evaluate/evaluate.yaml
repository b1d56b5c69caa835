defaults:
  - _inference
  - data
  - dataset: robosub
  - _self_

task: detection
split: null  # null is the first that exists of test, val and train, or all of a folder with no splits
control: true  # score an untrained encoder over the same detector too; for vqa, the text alone
oracle: null  # the detector that scores task=removal; null is the model's own frozen one
fid: null  # whether task=reconstruction measures it; null is only for DetDiff

# Pretrained models, each a folder or a name on the Hugging Face hub. One is fetched only when a task uses it.
inception: timm/inception_v3.tv_in1k
t5: google-t5/t5-small
resnet: null  # a second control for vqa, such as timm/resnet50.a1_in1k

drawing:
  frames: 500  # the most that task=removal draws, and task=reconstruction for DetDiff or FID
  seeds: 3  # draws of each frame that DetDiff's error is averaged over
  reference_frames: 1000  # of the train split, that FID compares with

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

vqa:
  fit_frames: 8000  # the most images whose questions the probe is fitted on
  test_frames: 1000  # and scored on
  seeds: 3
  steps: 3000
  batch_size: 64
  learning_rate: 0.004
  optimiser: {name: muon, weight_decay: 0.05, ramp: 0.03, decay: 0.7, max_gradient: 10}
  width: 64
  layers: 2
  heads: 4

# The values here suit dataset=robosub. Each other data set's file has what it changes, under `when:`.
defaults:
  - data
  - _yolo_losses@yolo.network
  - _slim@layouts.slim
  - _wide@layouts.wide
  - _large@layouts.large
  - _self_
  - model: tiny_yolo
  - dataset: robosub
  - reward: null
  - task: null  # one brings its scene, and is what the pilot flies
  - preset: small
  - ablation: none

init: null  # a trained earlier stage, or a model of the same kind to go on from
fine_tuning_rate: 0.25  # multiplies the learning rate of a detector that goes on from init=, unless you set that rate
resume: null
steps: null  # for every stage that runs; null leaves each its own
classes: null  # names to detect, such as [person]; null is all of them
device: auto
precision: auto
save_seconds: 20

image_size: [96, 96]
selection: {slots: 8, threshold: 0.25, overlap: 0.45}
layout: slim  # of the YOLO: slim, wide or large
mixer: mixer  # or no-mixer, downscaler
rnn: gru  # or bigru
background: true
thumbnail: 2  # pixels a side that each cell gets from the image, beside the detector's features
frozen_detector: true  # false skips the detector's stage and trains it by reconstruction alone
autoencoder: null  # DetDiff's: a diffusers AutoencoderKL, by folder or hub name; null is a basis of patches

optimiser:
  name: muon
  weight_decay: 0.05
  ramp: 0.03  # share of the steps over which the rate rises
  decay: 0.7  # and over which it falls to zero
  max_gradient: 10

validation:
  times: 8
  frames: 1000
  held_out: 0.1  # the end of the data, if it has no val split

augment:
  detail: 1  # frames are kept this much larger than image_size, so that crops stay sharp
  flip: 0.5
  warp: 0.25
  zoom: [1.0, 1.3]
  stretch: 1.1
  rotation: 3  # degrees
  aim: 0  # share of crops that are made to hold an object ...
  aim_height: [0.1, 0.7]  # ... and zoomed until it is this high, as a share of the image
  blur: 0.1
  noise: 0.1
  noise_level: 4  # the largest deviation, in grey levels
  contrast: 0.2
  contrast_range: [0.7, 1.4]
  recolour: 0
  ghost: 0

tiny_yolo:
  steps: 12000
  batch_size: 64
  learning_rate: 0.004
  augmented: true
  network:
    kind: tiny_yolo
    image_size: ${image_size}
    selection: ${selection}
    widths: [16, 16, 32, 32, 64, 64, 64]
    halvings: 4  # so many first layers halve the map
    pooling: false  # by max-pooling, or else by their stride
    basic_exit: 4
    reach: 1.0  # cells this near an object's centre answer for it; 0.5 is the one cell that holds it
    coord_weight: 5
    noobj_weight: 0.5
    errors: squared  # as in the thesis, or absolute, with cross-entropy for the confidence
    local_contrast: null  # grey levels: the network then reads only how pixels differ from their surroundings

ssd:
  steps: 6000
  batch_size: 64
  learning_rate: 0.004
  augmented: true
  network:
    kind: ssd
    image_size: ${image_size}
    selection: ${selection}
    blocks: [[16], [16], [32, 32], [64, 64, 64]]  # VGG's stages, each at half the resolution of the last
    pooling: false
    extras: [64]
    box_sides: [0.14, 0.33, 0.7]  # of each map's default box, as a share of the image's longer side
    match_iou: 0.4
    negatives_per_positive: 3

yolo:
  steps: 5000
  batch_size: 64
  learning_rate: 0.004
  augmented: true
  network:
    image_size: ${image_size}
    selection: ${selection}
    layout: ${layouts.${layout}}

ssdir:
  steps: 2000
  batch_size: 24
  learning_rate: 0.008
  augmented: false
  network:
    selection: ${selection}
    frozen_detector: ${frozen_detector}
    cloned_neck: false
    thumbnail: ${thumbnail}
    mixer: no-mixer
    mixer_width: 16
    sequence: null
    what_size: 16
    what_width: 32
    what_layers: 1
    background: ${background}
    square_boxes: false
    patch_size: 32
    decoder_width: 16  # of the last hidden layer; each earlier one has twice as many
    merge: weighted
    samples: 4  # the most cells drawn as objects in one training frame
    negatives: 0
    latent_std: 0.1
    image_weight: 5
    object_weight: 10
    what_kl_weight: 0.0001
    depth_kl_weight: 0.0001

ssdir_yolo:
  steps: 2000
  batch_size: 24
  learning_rate: 0.008
  augmented: false
  network:
    selection: ${selection}
    frozen_detector: ${frozen_detector}
    cloned_neck: false
    thumbnail: ${thumbnail}
    mixer: ${mixer}
    mixer_width: 16
    sequence: null
    what_size: 16
    what_width: 32
    what_layers: 1
    background: ${background}
    square_boxes: true
    patch_size: 32
    decoder_width: 16
    merge: sorted
    samples: 4
    negatives: 1
    latent_std: 0
    image_weight: 5
    object_weight: 10
    what_kl_weight: 0
    depth_kl_weight: 0

# The rest of RDIR's network is that of the model it extends.
rdir:
  steps: 800
  batch_size: 4  # clips
  learning_rate: 0.004
  augmented: false
  warm_up: 0.1  # share of the steps in which only the new modules learn
  sequence:
    rnn: ${rnn}
    cells: 1
    conv_layers: 1  # before the GRU, and again after it
    kernel: 3
    clip_length: 10

detdiff:
  steps: 1500
  batch_size: 16
  learning_rate: 0.004
  augmented: false
  kl_delay: 0.05  # share of the steps with no KL term
  kl_ramp: 0.2  # and over which its weight then rises to kl_weight
  network:
    selection: ${selection}
    frozen_detector: true
    cloned_neck: true
    thumbnail: ${thumbnail}
    mixer: ${mixer}
    mixer_width: 32
    what_size: 32
    what_width: 32
    what_layers: 2
    background: ${background}
    samples: 10  # the most objects in one training frame
    sample_overlap: ${selection.overlap}  # drawn cells that overlap more count as one object; 1 keeps them all
    negative_share: 0.01  # of the cells, added from those that were not drawn
    jitter: 4  # the most pixels by which the encoder's frame is shifted against the decoder's in training
    object_weight: 200  # a gate is a few faint pixels in a frame of water
    kl_weight: 0.0001
    decoder:
      positional: true
      position_bins: 128
      autoencoder:
        source: ${autoencoder}
        patch: 8  # for a basis of patches: pixels across one latent
        channels: 24
      unet:
        widths: [64]
        layers: 1
        heads: 2
        groups: 8
        time_width: 32
        middle: false  # a block between the way down and the way up
        self_attention: false  # false attends to the objects twice instead
        rotary: true  # attention is given each token's offset from each pixel
      noise:
        levels: 1000
        betas: [0.00085, 0.012]
        prediction: sample  # the clean latent; or epsilon, v_prediction
        sampling_steps: 8

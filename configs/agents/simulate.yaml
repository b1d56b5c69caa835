# With a model file, the scene, the task and the vehicle are those it was trained with, except where an override says otherwise.
defaults:
  - _self_
  - env
  - override task: pass
  - override vehicle: bluerov2
  - override water: ocean

mavlink: udpout:127.0.0.1:14550  # pymavlink's connection string, as the vehicle sees it
video: rtp://127.0.0.1:5600
picture: null  # [height, width]; by default as many pixels as 720p, in the shape of camera.aspect
fps: 20
firmware: 4.5.3  # the version that it reports, and whose dead zone it has
parameters: {}  # ArduSub's, where they are not the defaults, as in parameters.JS_GAIN_DEFAULT=1
faults:  # the seconds after arming at which each begins; 0 is from the start
  video_lost: null
  video_frozen: null
  video_black: null
  telemetry_lost: null  # every message but the heartbeat
  depth_lost: null
  attitude_nan: null
  parameters_lost: null  # no request for one is answered
  leak: null  # it reports a failsafe
  sinking: null  # it loses a fifth of its buoyancy
  takeover: null  # a person chooses Manual, and a second later Stabilize again
seed: 0
model: null  # score agents.fly with this: a model file or a run's folder, `pretrained-pass`, or a controller.onnx
episodes: 10  # that are scored
fly: []  # further options for agents.fly, as in "fly=['limits.depth=[0.2,9]']"
out: null  # a new folder under runs/

model: ???  # the controller.onnx that agents.export wrote
mavlink: udpin:127.0.0.1:14550  # pymavlink's connection string. If it is not given, a recorded video is replayed
video: rtp://127.0.0.1:5600  # or rtsp://..., /dev/video0, a video file or a ROS bag
topic: null  # of the camera, in a bag that has several
field_of_view: null  # the camera's, across, in degrees under water; by default the trained one
calibration: null  # an OpenCV or ROS camera calibration, in place of field_of_view
arm: false  # put the vehicle in Stabilize and arm it, once every other check has passed
watch: false  # send nothing, and only log what the policy would do
wait: 60  # seconds for the checks to pass
limits:
  depth: [0.2, 5]  # m
  time: 90  # seconds of flight
  # Seconds for which each fault is borne.
  video: 0.6  # stale, frozen or black
  telemetry: 0.5
  deadline: 0.4  # a decision that is late
  # In grey levels of 255.
  darkness: 12  # a picture whose mean is below this is black
  stillness: 0.2  # one in which nothing moves, and whose mean change is below this, is frozen; 0 turns that rule off
parameters: {}  # ArduSub's, for when the vehicle does not tell, as in parameters.RC4_DZ=0
out: null  # a new folder under runs/
report: null  # in place of flying, write the report of the flight in this folder

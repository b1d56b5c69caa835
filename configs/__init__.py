"""The Hydra groups, and the command line that turns them into checked settings.

Every other package imports this one before it uses a library, in a command and in a worker alike. So this is where
telemetry is switched off: the libraries read these variables once, when they are imported.
"""

import os

os.environ.update(
    ORT_DISABLE_TELEMETRY="1",  # ONNX Runtime would write a device id and report to Microsoft
    HF_HUB_DISABLE_TELEMETRY="1",  # a download would tell the hub about this machine, and make a request of its own
    RAY_USAGE_STATS_ENABLED="0",  # not enough by itself: see `envs.workers.cluster`
)

"""What the policy would have done, had it seen a recording."""

import threading
from time import monotonic

import av

from agents.policy.done import DONE
from agents.vehicle.controller import ExportedController
from agents.vehicle.recorder import Decision, Recorder
from agents.vehicle.settings import Limits
from agents.vehicle.supervisor import INTERRUPTED, Rule, Sight, Stop, video_faults
from agents.vehicle.view import Liveness, View
from representations.datasets.bags import BagTopic
from representations.datasets.video import Video

DEPTH = 1.5  # m at which the vehicle is said to hang, level and still
LONGEST_GAP = 5.0  # s that is played between two frames. A computer that sets its clock leaves one of years


def replay(
    recording: Video | BagTopic,
    limits: Limits,
    controller: ExportedController,
    view: View,
    recorder: Recorder,
    interrupted: threading.Event,
) -> None:
    """As fast as it can, on the recording's own clock. Where a flight would have stopped, it says so and goes on."""
    readings = dict.fromkeys(controller.fields, 0.0) | {"depth": DEPTH}
    liveness, sight, picture, told = Liveness(limits), Sight(), None, None

    def decide_until(end: float) -> None:
        nonlocal told
        while picture and (now := recorder.decisions * controller.interval) < end and not interrupted.is_set():
            began = monotonic()
            action, done = controller.act(frame := view(picture), readings)
            recorder.add(Decision(now, frame, readings, action, done, max(now - sight.taken, 0), monotonic() - began))
            fault = next(video_faults(now, sight, limits), None) if now > limits.video else None
            if fault and fault != told:
                recorder.say(f"at {now:.1f} s it would have stopped: {fault.reason}")
            if done >= DONE:
                recorder.say(f"at {now:.1f} s the policy holds its task done, and starts afresh")
                controller.reset()
            told = fault
            recorder.check(wait=True)

    recorder.say(f"replaying {recording.name}: {view.description}")
    seconds = last = 0.0
    for stamp, rgb in recording.timed():
        seconds, last = seconds + min(stamp - last, LONGEST_GAP), stamp
        decide_until(seconds - 1e-6)
        if interrupted.is_set():
            recorder.stopped(INTERRUPTED)
            return
        picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
        sight = liveness.after(picture, seconds)
    decide_until(sight.taken + 1e-6)
    recorder.stopped(Stop(Rule.END_OF_RECORDING, "the recording is over"))

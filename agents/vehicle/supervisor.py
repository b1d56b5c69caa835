"""The rules that decide whether the policy may steer. They know no policy, socket or clock: the time is an argument."""

import math
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from agents.vehicle.ardusub import Mode, mode_name
from agents.vehicle.settings import Limits

NEVER = -math.inf
READINGS = {"ATTITUDE": "attitude", "SCALED_IMU": "acceleration", "SCALED_PRESSURE2": "depth"}
HEARTBEAT_TIMEOUT = 2.5  # s; it comes once a second, unless the vehicle has agreed to more
FAILSAFE_GRACE = 2.0  # s for the failsafe of a vehicle that had no pilot to clear, once it gets sticks


class Rule(StrEnum):
    DONE = "done"
    TIME_LIMIT = "time_limit"
    END_OF_RECORDING = "end_of_recording"
    MODE = "mode"
    DISARMED = "disarmed"
    INTERRUPTED = "interrupted"
    STALE_VIDEO = "stale_video"
    FROZEN_VIDEO = "frozen_video"
    BLACK_VIDEO = "black_video"
    STALE_TELEMETRY = "stale_telemetry"
    BROKEN_TELEMETRY = "broken_telemetry"
    DEPTH = "depth"
    INPUT_HOLD = "input_hold"
    FAILSAFE = "failsafe"
    DEADLINE = "deadline"
    ERROR = "error"


FAULTLESS = (Rule.DONE, Rule.TIME_LIMIT, Rule.END_OF_RECORDING, Rule.MODE, Rule.DISARMED)
BY_A_PERSON = (Rule.MODE, Rule.DISARMED)  # or by the autopilot's own failsafe


class Stop(NamedTuple):
    rule: Rule
    reason: str


INTERRUPTED = Stop(Rule.INTERRUPTED, "it was interrupted")


class Sight(NamedTuple):
    """When the camera last gave a frame, one that differed from those before it, and one that was not black."""

    taken: float = NEVER
    changed: float = NEVER
    lit: float = NEVER


class Telemetry(NamedTuple):
    heard: Mapping[str, float] = {}  # when HEARTBEAT and each of READINGS last came
    broken: Mapping[str, float] = {}  # when each of READINGS last held a NaN or an infinity
    depth: float = math.nan
    mode: int = -1
    armed: bool = False
    failsafe: bool = False
    holds_input: bool = False  # a joystick's button has changed what the sticks mean


def video_faults(now: float, sight: Sight, limits: Limits) -> Iterator[Stop]:
    if now - min(sight) <= limits.video:
        return
    if now - sight.taken > limits.video / 2:
        yield Stop(
            Rule.STALE_VIDEO, "no video has come" if sight.taken == NEVER else "the video has stopped or is late"
        )
    elif now - sight.lit > limits.video / 2:
        yield Stop(Rule.BLACK_VIDEO, "the video is black")
    else:
        yield Stop(Rule.FROZEN_VIDEO, "the video is frozen")


def vehicle_faults(now: float, telemetry: Telemetry, limits: Limits) -> Iterator[Stop]:
    if now - telemetry.heard.get("HEARTBEAT", NEVER) > HEARTBEAT_TIMEOUT:
        yield Stop(Rule.STALE_TELEMETRY, "no heartbeat comes from the vehicle")
        return
    for message, reading in READINGS.items():
        if now - telemetry.broken.get(message, NEVER) <= limits.telemetry:
            yield Stop(Rule.BROKEN_TELEMETRY, f"the {reading} is not a finite number ({message})")
        elif now - telemetry.heard.get(message, NEVER) > limits.telemetry:
            yield Stop(Rule.STALE_TELEMETRY, f"the {reading} does not come, or too seldom ({message})")
    shallowest, deepest = limits.depth
    if telemetry.depth < shallowest:
        yield Stop(Rule.DEPTH, f"the vehicle is shallower than {shallowest:g} m (limits.depth)")
    if telemetry.depth > deepest:
        yield Stop(Rule.DEPTH, f"the vehicle is deeper than {deepest:g} m (limits.depth)")
    if telemetry.holds_input:
        yield Stop(Rule.INPUT_HOLD, "a joystick has turned on input hold or roll and pitch control")


def not_ours(telemetry: Telemetry) -> Iterator[Stop]:
    """Why the vehicle is not the policy's to steer."""
    if telemetry.mode != Mode.STABILIZE:
        yield Stop(Rule.MODE, f"the vehicle is in {mode_name(telemetry.mode)}, not Stabilize")
    if not telemetry.armed:
        yield Stop(Rule.DISARMED, "the vehicle is disarmed")


class Supervisor:
    """For one flight. Its first verdict is final, so a vehicle that has stopped never starts again by itself."""

    def __init__(self, limits: Limits, start: float) -> None:
        self._limits, self._start = limits, start
        self._verdict: Stop | None = None

    def verdict(self, now: float, telemetry: Telemetry, sight: Sight, due: float, done: bool) -> Stop | None:
        """None while the policy may steer. `due` is the time of the first decision that has not been sent."""
        self._verdict = self._verdict or next(self.objections(now, telemetry, sight, due, done), None)
        return self._verdict

    def objections(self, now: float, telemetry: Telemetry, sight: Sight, due: float, done: bool) -> Iterator[Stop]:
        yield from not_ours(telemetry)
        if now - due > self._limits.deadline:
            yield Stop(Rule.DEADLINE, f"a decision is over {self._limits.deadline:g} s late")
        yield from vehicle_faults(now, telemetry, self._limits)
        if telemetry.failsafe and now - self._start > FAILSAFE_GRACE:
            yield Stop(Rule.FAILSAFE, "the vehicle reports a failsafe, such as a leak or a low battery")
        yield from video_faults(now, sight, self._limits)
        if done:
            yield Stop(Rule.DONE, "the policy holds its task done")
        if now - self._start >= self._limits.time:
            yield Stop(Rule.TIME_LIMIT, f"{self._limits.time:g} s have passed (limits.time)")

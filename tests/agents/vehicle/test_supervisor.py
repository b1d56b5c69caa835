import pytest

from agents.fly import FLY
from agents.vehicle.settings import Limits
from agents.vehicle.supervisor import READINGS, Rule, Sight, Supervisor, Telemetry

LIMITS = Limits.checked(FLY.compose(complete=False)["limits"])
NOW = 110.0
HEARD = dict.fromkeys(["HEARTBEAT", *READINGS], NOW)
SOUND = Telemetry(HEARD, {}, 1.0, 0, True)


def rule(start=100.0, sight=(NOW, NOW, NOW), due=NOW, done=False, **telemetry):
    stop = Supervisor(LIMITS, start).verdict(NOW, SOUND._replace(**telemetry), Sight(*sight), due, done)
    return stop and stop.rule


@pytest.mark.parametrize(
    ("borne", "too_much", "expected"),
    [
        ({"sight": [NOW - 0.55] * 3}, {"sight": [NOW - 0.7] * 3}, Rule.STALE_VIDEO),
        ({"sight": (NOW, NOW - 0.55, NOW)}, {"sight": (NOW, NOW - 0.7, NOW)}, Rule.FROZEN_VIDEO),
        ({"sight": (NOW, NOW, NOW - 0.55)}, {"sight": (NOW, NOW - 0.7, NOW - 0.7)}, Rule.BLACK_VIDEO),
        ({}, {"sight": (NOW - 0.4, NOW - 0.7, NOW - 0.4)}, Rule.STALE_VIDEO),  # it froze, and then stopped
        *(
            ({"heard": HEARD | {name: NOW - 0.4}}, {"heard": HEARD | {name: NOW - 0.6}}, Rule.STALE_TELEMETRY)
            for name in READINGS
        ),
        ({"heard": HEARD | {"HEARTBEAT": NOW - 2}}, {"heard": HEARD | {"HEARTBEAT": NOW - 3}}, Rule.STALE_TELEMETRY),
        *(({"broken": {name: NOW - 9}}, {"broken": {name: NOW}}, Rule.BROKEN_TELEMETRY) for name in READINGS),
        ({"depth": 0.21}, {"depth": 0.19}, Rule.DEPTH),
        ({"depth": 4.99}, {"depth": 5.01}, Rule.DEPTH),
        ({"due": NOW - 0.3}, {"due": NOW - 0.5}, Rule.DEADLINE),
        ({"start": NOW - 89}, {"start": NOW - 90}, Rule.TIME_LIMIT),
        ({"failsafe": True, "start": NOW - 1}, {"failsafe": True}, Rule.FAILSAFE),
        ({}, {"holds_input": True}, Rule.INPUT_HOLD),
        ({}, {"done": True}, Rule.DONE),
        ({}, {"armed": False}, Rule.DISARMED),
        ({}, {"mode": 2, "depth": 9, "done": True}, Rule.MODE),  # a person comes first, since they are left alone
    ],
)
def test_each_rule_at_its_edge(borne, too_much, expected):
    assert (rule(**borne), rule(**too_much)) == (None, expected)


def test_a_verdict_is_final():
    supervisor, rest = Supervisor(LIMITS, NOW), (Sight(NOW, NOW, NOW), NOW, False)
    stop = supervisor.verdict(NOW, SOUND._replace(mode=2), *rest)
    assert stop.reason == "the vehicle is in Depth Hold, not Stabilize"
    assert supervisor.verdict(NOW, SOUND, *rest) == stop

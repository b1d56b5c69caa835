"""The stage `hold`, 1 m before a buoy at (0, 9, 10)."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from configs.schema import InputError

HOLD = {"kind": "hold", "prop": "buoy", "distance": 1, "seconds": 1}


def rest(env, decisions):
    """The last step, and the sums of the reward's terms by name."""
    steps = [env.step(np.zeros((env.num_envs, 4))) for _ in range(decisions)]
    sums = sum(step[4]["reward_terms"] for step in steps)
    return steps[-1][4]["outcome"].tolist(), dict(zip(env.metadata["reward_terms"], sums.T, strict=True))


def test_the_time_runs_from_the_first_decision_that_ends_on_station(course):
    env = course([HOLD])
    outcomes, terms = rest(env, 5)
    assert (outcomes, terms["holding"]) == (["running"], approx(5))
    outcomes, terms = rest(env, 1)
    assert (outcomes, terms["outcome"]) == (["success"], 10)


def test_the_station_is_a_ring_at_the_props_height_facing_it(course):
    cases = {
        (0, 9, 8.76, 0): True,
        (0, 9, 8.74, 0): False,
        (0, 9, 9.24, 0): True,
        (0, 9, 9.26, 0): False,
        (0, 9.24, 9, 0): True,
        (0, 8.74, 9, 0): False,
        (0, 9, 9, 19): True,
        (0, 9, 9, -21): False,
        (1, 9, 10, -90): True,
        (1, 9, 10, 90): False,
    }
    poses = np.array(list(cases))
    env = course([HOLD], poses[:, :3])
    env.backend.state["axes"] = Rotation.from_euler("y", poses[:, 3:], degrees=True).as_matrix().transpose(0, 2, 1)
    assert [outcome == "success" for outcome in rest(env, 6)[0]] == list(cases.values())


def test_a_named_point_moves_the_station(course):
    assert rest(course([{**HOLD, "point": "top"}], [(0, 10, 9), (0, 9, 9)]), 6)[0] == ["success", "running"]


def test_leaving_restarts_the_time_and_gives_back_what_holding_paid(course):
    env = course([HOLD])
    gained = rest(env, 4)[1]["holding"]
    env.backend.state["position"] = 0, 9, 8
    assert (gained, rest(env, 3)[1]["holding"]) == (approx(4), approx(-4))
    env.backend.state["position"] = 0, 9, 9
    assert (rest(env, 5)[0], rest(env, 1)[0]) == (["running"], ["success"])


def test_touching_the_prop_is_a_miss(course):
    env = course([HOLD])
    for _ in range(10):
        *_, info = env.step([[1, 0, 0, 0]])
    assert (info["outcome"][0], info["collided"][0]) == ("miss", True)


def test_the_terms_are_what_is_paid_and_no_round_trip_pays(course):
    """From 1.6 m to the station and back, too briefly to finish."""
    env, paid = course([{**HOLD, "seconds": 10}], [(0, 8.9, 8.4)]), []
    for push in [1] * 10 + [0] * 15 + [-1] * 10 + [0] * 25:
        _, reward, _, _, info = env.step([[0.24 * push, 0, 0.04 * push, 0]])
        assert reward == approx(info["reward_terms"].sum(1))
        paid.append(info["reward_terms"][0])
    assert info["position"][0] == approx((0, 8.9, 8.4), abs=1e-3)
    for name in ("closing", "levelling", "holding"):
        earned = np.cumsum(paid, 0)[:, env.metadata["reward_terms"].index(name)]
        assert abs(earned[-1]) < 0.1 * np.abs(earned).max()
    assert np.sum(paid) < 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"point": "side"}, "buoy.points has no side, but top"),
        ({"distance": 0.1}, "must exceed the 0.12 m to its bow"),
        ({"second": 3}, "unknown option 'task.stages.0.hold.second'"),
    ],
)
def test_a_hold_that_cannot_be_flown_is_refused(course, change, message):
    with pytest.raises(InputError, match=message):
        course([{**HOLD, **change}])

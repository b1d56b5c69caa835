"""Tasks of several stages, and gates of several openings."""

import numpy as np
import pytest

from configs.schema import InputError

PASS = {"kind": "pass", "prop": "gate"}
HOLD = {"kind": "hold", "prop": "buoy", "distance": 1, "seconds": 0.4}
HALVES = {"left": {"x": [0, 1.5], "y": [0, 1.5]}, "right": {"x": [1.6, 3.1], "y": [0, 1.5]}}


def drive(env, forward, decisions):
    """The last info, and each env's sum of what it was paid for outcomes."""
    paid = 0
    for _ in range(decisions):
        *_, info = env.step(np.tile([forward, 0, 0, 0], (env.num_envs, 1)))
        paid += info["reward_terms"][:, env.metadata["reward_terms"].index("outcome")]
    return info, paid.tolist()


@pytest.mark.parametrize(
    ("opening", "outcomes"),
    [(None, "success miss success"), ("left", "success miss miss"), ("right", "miss miss success")],
)
def test_any_opening_counts_unless_the_stage_names_one(course, opening, outcomes):
    env = course([{**PASS, "opening": opening}], [(x, 9.2, -1) for x in (0.8, 1.55, 2.3)], openings=HALVES)
    info, _ = drive(env, 1, 10)
    assert info["outcome"].tolist() == outcomes.split()
    assert not info["collided"].any()


def test_stages_count_in_their_order_and_their_points_add_up(course):
    env = course([{**PASS, "points": 100}, {**HOLD, "points": 30}], [(1, 9.2, -1), (0, 9, 9)])
    info, paid = drive(env, 0, 5)
    assert (info["stages"].tolist(), paid) == ([0, 0], [0, 0])  # the second is on station, but too soon
    env.backend.state["velocity"][0, 2] = 4
    info, paid = drive(env, 0, 10)
    assert (info["outcome"][0], info["stages"].tolist(), info["score"].tolist()) == ("running", [1, 0], [100, 0])
    assert (info["goal_box"] == [info["buoy_box"][0], info["gate_box"][1]]).all()
    env.backend.state["position"], env.backend.state["velocity"] = (0, 9, 9), 0
    info, more = drive(env, 0, 3)
    assert (info["outcome"][0], info["stages"][0], info["score"][0], paid[0] + more[0]) == ("success", 2, 130, 20)
    assert env.reset(seed=0)[1]["score"].tolist() == [0, 0]


def test_the_same_gate_twice_must_be_passed_twice(course):
    env = course([PASS, PASS], [(1, 9.2, -1)])
    info, paid = drive(env, 1, 10)
    assert (info["outcome"][0], info["stages"][0], paid) == ("running", 1, [10])
    info, paid = drive(env, -1, 20)
    assert (info["outcome"][0], info["stages"][0], paid) == ("success", 2, [10])


def test_what_the_hull_met_in_an_earlier_stage_is_forgotten(course):
    env = course([HOLD, PASS], [(5, 9.2, -1)])
    drive(env, 1, 10)  # round the outside of the gate
    assert env.backend.poses["outside"][0, 0]
    env.backend.state["position"], env.backend.state["velocity"] = (0, 9, 9), 0
    assert drive(env, 0, 5)[0]["stages"] == 1
    env.backend.state["position"] = 1, 9.2, 1
    assert drive(env, -1, 10)[0]["outcome"] == "success"


def test_a_limit_runs_from_its_stages_start_and_ends_with_it(course):
    env = course([{**HOLD, "limit": 0.6}, {**PASS, "limit": 1}], [(0, 9, 9), (0, 9, 5)])
    seen = [drive(env, 0, decisions)[0]["outcome"].tolist() for decisions in (2, 1, 4, 1)]
    assert seen == [["running"] * 2, ["running", "timeout"], ["running", "timeout"], ["timeout"] * 2]


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ([{**PASS, "kind": "follow"}], "'follow' .* 'reach', 'pass', 'hold'"),
        ([PASS, {**HOLD, "prop": "bouy"}], "task.stages.1: the scene places no bouy, but gate, buoy"),
        ([{**PASS, "opening": "middle"}], "gate.openings has no middle, but left, right"),
        ([{**PASS, "prop": "buoy"}], "buoy has no opening"),
        ([{"kind": "reach", "prop": "buoy"}], "buoy has no target_zone"),
        ([], "task.stages"),
    ],
)
def test_a_stage_that_cannot_be_flown_is_refused_by_name(course, stages, message):
    with pytest.raises(InputError, match=message):
        course(stages, openings=HALVES)

import gymnasium
import numpy as np
from pytest import approx

import envs  # noqa: F401
from envs.pilot import pilot
from envs.tasks.referee import GOAL
from envs.teacher import Teacher
from sim.kernel import columns, named


def lessons(count, *overrides):
    """The infos, the teacher's lessons and the pilot's actions of flights by the teacher, each (decisions, count)."""
    options = {"task": "pass", "vehicle": "bluerov2", "overrides": overrides}
    env = gymnasium.make_vec("AUVNav/Gate-v0", count, image_size=None, autoreset_mode="Disabled", **options)
    teacher, (observation, info), rows, rewards = Teacher(count, 0.2), env.reset(seed=0), [], np.zeros(count)
    while "running" in info["outcome"]:
        lesson = teacher(observation, info, np.full(count, not rows))
        rows.append({**info, "paid": rewards, "pilot": pilot(observation, info), **lesson._asdict()})
        rows[-1]["passed"] = info.get("done", np.zeros(count, bool))
        observation, rewards, *_, info = env.step(lesson.actions)
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}, info


def test_it_turns_right_on_the_spot_until_it_has_seen_the_gate_and_then_passes():
    flights, last = lessons(100)
    unseen = np.cumsum(flights["goal_box"][..., 2], 0) == 0
    assert unseen.sum() > 1000
    assert (flights["actions"][unseen][:, 3] > 0.5).all()
    assert np.isnan(flights["truth"][unseen][:, 0]).all()
    assert np.abs(flights["position"] - flights["position"][0])[unseen][:, 1].max() < 0.15
    seen = np.isfinite(flights["truth"][..., 0])
    assert (flights["actions"][seen] == flights["pilot"][seen]).all()
    assert (last["outcome"] == "success").mean() >= 0.98


def test_what_it_has_not_seen_changes_nothing_that_it_does():
    murky = "water.fog_density=[2,2]", "task.max_steps=300"
    here, there = (lessons(8, *murky, f"scene.gate.position=[0,{height},0]")[0] for height in (8, 8.6))
    assert here["actions"] == approx(there["actions"])
    assert here["pilot"] != approx(there["pilot"], abs=0.05)


def test_a_frames_lesson_is_where_the_goal_lies_from_the_nose_and_nothing_when_it_is_out_of_sight():
    """Heading east, with the goal 7 m east, 1.4 m south and 0.7 m down, to be approached 30° further right."""
    observation, info = gymnasium.make_vec("AUVNav/Gate-v0", 2, image_size=None, task="pass").reset(seed=0)
    goal = named(info["goal"], GOAL)
    goal["position"], goal["direction"] = info["position"] + [7, -0.7, -1.4], [3**0.5 / 2, 0, -0.5]
    boxes = np.array([[0.6, 0.6, 0.2, 0.1], [0, 0, 0, 0]])
    info |= {"rotation": np.array([[0, 90, 0]] * 2), "goal": columns(goal), "goal_box": boxes}
    seen, unseen = Teacher(2, 0.2)(observation, info, np.ones(2, bool)).sighting
    assert seen == approx([1, -0.5, 2 * np.log(2), 1, 1], abs=1e-5)
    assert not unseen.any()


def test_an_episode_coasts_unpaid_and_counts_as_done_a_second_after_its_success():
    (plain, ending), (coasted, last) = lessons(20), lessons(20, "task.coast=3")
    ended = (plain["outcome"] == "running").sum(0)
    assert (ending["outcome"] == "success").all()
    assert (last["outcome"] == "success").all()
    assert ((coasted["outcome"] == "running").sum(0) == ended + 15).all()
    assert (coasted["passed"].argmax(0) == ended).all()
    assert (coasted["done"].argmax(0) == ended + 5).all()
    assert (coasted["paid"] * coasted["passed"]).sum(0) == approx(10)


def test_changing_an_action_costs_its_mean_size():
    env = gymnasium.make_vec("AUVNav/Gate-v0", 1, image_size=None, task="pass")
    env.reset(seed=0)
    column = env.metadata["reward_terms"].index("action_change")
    costs = [env.step([action])[4]["reward_terms"][0, column] for action in ([1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, -1])]
    assert costs == approx([-0.3 / 4, 0, -0.3 / 2])

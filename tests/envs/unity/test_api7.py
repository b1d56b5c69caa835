from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from envs.make import env_settings
from envs.pilot import pilot
from envs.unity import api7_results
from envs.unity.api7_messages import UnityMessage
from envs.unity.api7_sensors import in_motion, turn_between

UP, STILL = np.array([[0, 0, 1.0, 0]]), np.zeros((1, 4))


def test_the_schema_against_bytes_worked_out_by_hand():
    agent = "0a040000803f 1201ff 3d000000c0 4001 4801"  # observation 1.0, a picture, reward -2.0, done, limit
    output = UnityMessage.FromString(bytes.fromhex(f"0a0308c801 121d 0a1b 1219 0a0142 1214 0a12 {agent}"))
    (info,) = output.unity_output.rl_output.agentInfos["B"].value
    assert output.header.status == 200
    assert (info.stacked_vector_observation, info.visual_observations) == ([1.0], [b"\xff"])
    assert (info.reward, info.done, info.max_step_reached) == (-2.0, True, True)

    order = {
        "agent_actions": {"B": {"value": [{"vector_actions": [1.0]}]}},
        "environment_parameters": {"float_parameters": {"P": 1.0}},
        "is_training": True,
        "command": 1,
    }
    wire = "1a21 0a1f 0a0d0a014212080a060a040000803f 120a0a080a0150150000803f 1801 2001"
    assert UnityMessage(unity_input={"rl_input": order}).SerializeToString() == bytes.fromhex(wire)


@pytest.mark.parametrize(
    ("before", "after", "degrees"),
    [
        ((0, 175, 0), (0, -175, 0), (0, 10, 0)),  # across the wrap
        ((0, 90, 0), (4, 90, 0), (4, 0, 0)),
        ((0, -30, 5), (0, -30, 2), (0, 0, -3)),
        ((0, 0, 90), (0, 10, 90), (10, 0, 0)),  # on its side, a turn about the vertical is a pitch
        ((3, 2, 1), (3, 2, 1), (0, 0, 0)),
    ],
)
def test_turns_are_about_the_bodys_axes(before, after, degrees):
    np.testing.assert_allclose(np.degrees(turn_between(np.array(before), np.array(after))), degrees, atol=1e-9)


def test_sensors_match_the_twins_whatever_the_wall_clock_does(opened):
    twin, random, settings = opened([], size=None), np.random.default_rng(0), env_settings()
    last = twin.reset(seed=0)[0]["sensors"][0]
    before = SimpleNamespace(rotation=last[6:9], arrived=0.0)
    for _ in range(40):
        true = twin.step(random.uniform(-1, [1, 1, 0, 1], (1, 4)))[0]["sensors"][0]
        elapsed = 10 ** random.uniform(-3, 1)
        now = SimpleNamespace(
            acceleration=true[:3] * 0.2 / elapsed,
            angular_acceleration=(true[3:6] - last[3:6]) / elapsed,
            rotation=true[6:9],
            depth=true[9],
            arrived=before.arrived + elapsed,
        )
        if twin.backend.state["collided"]:
            break
        np.testing.assert_allclose(in_motion(before, now, settings), true, atol=0.03)
        before, last = now, true
    assert twin.backend.state["steps"] > 100


@pytest.mark.parametrize("rebuilt", [False, True])
def test_done_ends_one_episode_and_opens_the_next(opened, editor, rebuilt):
    unity, twin = opened(editor("api7", "--seed", 3, *["--terminal-rewards"] * rebuilt)), opened([])
    for episode in range(3):
        (seen, _), (true, info) = unity.reset(), twin.reset(seed=None if episode else 3)
        np.testing.assert_array_equal(seen["sensors"], true["sensors"])  # no spike from the episode before
        while info["outcome"] == "running":
            np.testing.assert_array_equal(seen["image"], true["image"])
            np.testing.assert_allclose(seen["sensors"][:, 6:], true["sensors"][:, 6:], atol=1e-4)
            last, actions = seen, UP if episode == 1 else pilot(true, info)
            seen, reward, terminated, truncated, told = unity.step(actions)
            true, true_reward, ended, _, info = twin.step(actions)
            assert (terminated, truncated) == (ended, False)
            assert reward == pytest.approx(0 if ended and not rebuilt else true_reward, abs=1e-5)
        assert told["outcome"] == "unknown"
        np.testing.assert_equal(seen, last)
        assert [each.item() for each in unity.step(UP)[1:4]] == [0, False, False]  # it rests
    assert unity.settle_outcomes() == [[("success", False), ("emergence", False), ("success", False)]]
    with pytest.raises(ResetNeeded):
        unity.step(UP)


@pytest.mark.parametrize(("args", "overrides"), [(["--max-step", 20], []), ([], ["task.max_steps=30"])])
def test_either_sides_step_limit_is_one_truncation(opened, editor, args, overrides):
    env = opened([*editor("api7", *args), *overrides])
    for _ in range(2):
        env.reset()
        steps = [env.step(STILL) for _ in range(5)]
        assert [step[3].item() for step in steps] == [False, False, True, False, False]
        assert not any(step[2] for step in steps)
        assert steps[2][4]["outcome"] == "timeout"


def surface(env):
    env.reset()
    while not env.step(UP)[2]:
        pass


@pytest.mark.parametrize("args", [[], ["--csv", "every-reset"], ["--end-on-reset"]])
def test_rows_stay_in_step_across_forced_resets_and_time_outs(opened, editor, args):
    env, twin = opened([*editor("api7", "--seed", 3, *args), "task.max_steps=600"]), opened([])
    env.reset()
    env.step(STILL)  # abandoned
    surface(env)
    env.reset()
    while not env.step(np.array([[0, 0, -1, 0]]))[3]:  # sits on the floor until the time-out
        pass
    env.reset()
    true, info = [twin.reset(seed=None if episode else 3) for episode in range(4)][-1]
    while not env.step(actions := pilot(true, info))[2]:
        true, *_, info = twin.step(actions)
    assert env.settle_outcomes() == [[("emergence", False), ("timeout", None), ("success", False)]]


@pytest.mark.parametrize(
    ("style", "reason"), [("none", "no CSV"), ("short", "1 results in"), ("garbled", "row 1 is not a collision flag")]
)
def test_without_a_sound_csv_outcomes_stay_unknown(opened, editor, caplog, monkeypatch, style, reason):
    monkeypatch.setattr(api7_results, "QUIT_SECONDS", 0.5)
    env = opened(editor("api7", "--csv", style))
    surface(env)
    surface(env)
    assert env.settle_outcomes() == [[("unknown", None)] * 2]
    assert reason in caplog.text


def test_results_keep_their_collision_flags(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"\xef\xbb\xbf1,3\r\n1,0\r\n0,2\r\n")
    assert api7_results.read_results(tmp_path / "a.csv") == [("success", True), ("miss", False)]

import numpy as np
import pytest

from envs.pilot import pilot
from envs.unity.player import PlayerError

UP = np.array([[0, 0, 1.0, 0]])


def fly_together(unity, twin, episodes, seed=3):
    """Both envs take the same actions, and must give the same results. Returns the outcomes."""
    outcomes, random = [], np.random.default_rng(0)
    for episode in range(episodes):
        ours, theirs = (env.reset(seed=None if episode else seed) for env in (unity, twin))
        while True:
            np.testing.assert_array_equal(ours[0]["image"], theirs[0]["image"])
            np.testing.assert_allclose(ours[0]["sensors"], theirs[0]["sensors"], atol=1e-3)
            assert ours[-1]["outcome"] == theirs[-1]["outcome"]
            for key in ("position", "velocity", "gate_position", "gate_box", "reward_terms"):
                np.testing.assert_allclose(ours[-1][key], theirs[-1][key], atol=1e-3)
            if theirs[-1]["outcome"] != "running":
                break
            actions = UP if episode == 1 else pilot(theirs[0], theirs[-1]) + random.normal(0, 0.1, 4)
            ours, theirs = (env.step(actions.astype(np.float32)) for env in (unity, twin))
            np.testing.assert_allclose(ours[1], theirs[1], atol=1e-3)
            assert ours[2:4] == theirs[2:4]
        outcomes.append(theirs[-1]["outcome"].item())
    return outcomes


@pytest.mark.parametrize("args", [["--ends", "together"], ["--ends", "apart", "--idle", 2], ["--ends", "never"]])
def test_episodes_are_the_twins_however_ends_and_decisions_share_exchanges(opened, editor, args):
    unity, twin = opened([*editor("current", *args), "reward=velocity"]), opened(["reward=velocity"])
    assert fly_together(unity, twin, 3) == ["success", "emergence", "success"]


@pytest.mark.parametrize("channels", ["first", "last"])
@pytest.mark.parametrize("compression", [[], ["--uncompressed"]])
def test_non_square_pictures_arrive_right_in_either_layout(opened, editor, channels, compression):
    unity = opened(editor("current", "--channels", channels, *compression))
    ours, theirs = (env.reset(seed=1)[0]["image"] for env in (unity, opened([])))
    assert ours.shape == (1, 24, 32, 3)
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(("args", "overrides"), [(["--max-step", 30], []), ([], ["task.max_steps=30"])])
def test_either_sides_step_limit_is_one_truncation(opened, editor, args, overrides):
    env = opened([*editor("current", *args), *overrides])
    for _ in range(2):
        env.reset()
        steps = [env.step(np.zeros((1, 4))) for _ in range(5)]
        assert [step[3].item() for step in steps] == [False, False, True, False, False]
        assert not any(step[2] for step in steps)
        assert max(abs(step[1]) for step in steps) < 2
        assert steps[2][4]["outcome"] == "timeout"


def test_a_batch_resets_only_the_masked_players(opened, built):
    unity, twin = opened(built("current"), 2), opened([], 2)
    results = []
    for env in (unity, twin):
        env.reset(seed=5)
        env.step(np.full((2, 4), -0.5))
        env.reset(options={"reset_mask": np.array([False, True])})
        results.append(env.step(np.full((2, 4), -0.25))[0])
    np.testing.assert_array_equal(results[0]["image"], results[1]["image"])
    np.testing.assert_allclose(results[0]["sensors"], results[1]["sensors"], atol=1e-3)


def test_another_decision_period_is_refused(opened, editor):
    env = opened(editor("current", "--period", 2))
    env.reset()
    with pytest.raises(PlayerError, match=r"20 physics steps to a decision .*Decision Period.*not 10"):
        env.step(np.zeros((1, 4)))


def test_a_scene_that_never_asks_for_a_decision_fails(opened, editor):
    env = opened([*editor("current", "--idle", 10**9), "backend.timeout=0.5"])
    with pytest.raises(PlayerError, match="asked for no decision"):
        env.reset()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_unitys_own_client_reads_the_stand_in_as_we_do(opened, editor, monkeypatch):
    """Otherwise the stand-in and the adapter could share a mistake about the protocol."""
    from grpc._server import _Server
    from mlagents_envs.base_env import ActionTuple
    from mlagents_envs.environment import UnityEnvironment
    from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

    bind = _Server.add_insecure_port
    monkeypatch.setattr(_Server, "add_insecure_port", lambda self, at: bind(self, f"127.0.0.1:{at.split(':')[-1]}"))
    parameters, action = EnvironmentParametersChannel(), np.array([[1, -0.5, -0.25, 0.75]], np.float32)
    for name, value in {"seed_0": 7, "seed_1": 0, "seed_2": 0}.items():
        parameters.set_float_parameter(name, value)
    port = int(editor("current", "--channels", "last")[2].partition("=")[2])
    theirs = UnityEnvironment(base_port=port, side_channels=[parameters])
    try:
        theirs.reset()
        theirs.set_actions("AgentLearningBrain?team=0", ActionTuple(action))
        theirs.step()
        image, vector = theirs.get_steps("AgentLearningBrain?team=0")[0].obs
    finally:
        theirs.close()

    ours, only = opened(editor("current")).backend, np.ones(1, bool)
    ours.reset(only, np.array([7]))
    ours.step(action, only)
    np.testing.assert_array_equal(ours.render(only), (image * 255).round())
    np.testing.assert_array_equal(ours.state["velocity"], vector[:, 12:15])

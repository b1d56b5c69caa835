import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode

from envs.autoreset import Autoreset
from envs.observation import Layout
from perception.runners import runner_of
from perception.wrapper import PerceptionWrapper
from tests.perception.counter import Counter

CPU = torch.device("cpu")


def test_an_episodes_last_frame_keeps_its_memory_and_the_next_starts_without():
    bare = gymnasium.make_vec("AUVNav/Gate-v0", 2, image_size=(8, 8), autoreset_mode="Disabled")
    env = Autoreset(PerceptionWrapper(bare, runner_of(Counter(), CPU), Layout()), AutoresetMode.SAME_STEP)
    env.reset(seed=0)
    seen, ends = np.ones(2), 0
    for _ in range(20):
        observation, _, terminated, _, info = env.step([[0, 0, 1, 0], [0, 0, 0, 0]])
        seen += 1
        if terminated[0]:
            assert info["final_obs"][0]["count"] == seen[0]
            seen[0], ends = 1, ends + 1
        assert observation["count"][:, 0].tolist() == seen.tolist()
    assert ends > 1
    assert set(observation) == {"sensors", "count"}

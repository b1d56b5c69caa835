import tracemalloc

import gymnasium
import numpy as np
import pytest

from configs import memory
from configs.schema import InputError
from envs.batch import batch_bytes


@pytest.fixture
def four_gib(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2**32)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "5000"}),
        ("0::/seen/from/outside", {"memory.max": "5000"}),
        ("5:cpu:/job\n4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": "5000"}),
    ],
)
def test_a_control_groups_limit_is_found(tmp_path, groups, files):
    for name, text in {"../../../proc/self/cgroup": groups, **files}.items():
        (path := (tmp_path / "sys/fs/cgroup" / name).resolve()).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    assert list(memory._cgroup_limits(tmp_path)) == [5000]


def test_too_many_frames_and_their_batched_space_are_refused(four_gib):
    with pytest.raises(InputError, match="num_envs=65536 at 96 × 96 px"):
        gymnasium.make_vec("AUVNav/Gate-v0", 65536)
    with pytest.raises(InputError, match="use single_observation_space"):
        print(gymnasium.make_vec("AUVNav/Gate-v0", 24000).observation_space)


@pytest.mark.parametrize(("num_envs", "size"), [(1, (512, 512)), (256, (96, 96)), (8192, None)])
def test_the_estimate_is_near_what_a_batch_takes(num_envs, size):
    def fly(num_envs):
        env = gymnasium.make_vec("AUVNav/Gate-v0", num_envs, image_size=size)
        held = env.reset(seed=0), env.step(np.zeros((num_envs, 4)))[0]
        return held, env.reset(options={"reset_mask": np.arange(num_envs) > 0})

    fly(1)  # compiling takes memory too
    tracemalloc.start()
    try:
        fly(num_envs)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 0.3 < peak / batch_bytes(num_envs, size) < 1.2

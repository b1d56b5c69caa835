import signal
from contextlib import closing

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from agents.evaluation.episodes import run_episodes
from agents.training.env_factory import EnvFactory
from envs.make import env_settings
from envs.pilot import pilot
from envs.workers.cluster import ray_session
from envs.workers.shards import ShardedEnv
from tests.envs.workers.processes import workers

pytestmark = pytest.mark.xdist_group("ray")


@pytest.fixture(scope="module")
def ray():
    with ray_session(3) as ray:
        yield ray


def piloted(observation, info, *_):
    return pilot(observation, info)


def test_workers_change_no_episode(ray):
    factory = EnvFactory(env_settings(["task.max_steps=70"]), (16, 16))
    here, there = factory(5), ShardedEnv(ray, factory, 5, 3, timeout=60, restarts=0)
    assert data_equivalence(here.reset(seed=7), there.reset(seed=7), exact=True)
    for actions in np.random.default_rng(0).uniform(-1, 1, (30, 5, 4)):
        ours, theirs = here.step(actions), there.step(actions)
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert data_equivalence(ours[4].get("final_info"), theirs[4].get("final_info"), exact=True)
    there.close()


@pytest.mark.parametrize(("blow", "mode"), [(signal.SIGKILL, "SameStep"), (signal.SIGSTOP, "Disabled")])
def test_a_killed_or_hung_worker_is_replaced_until_the_cap(ray, blow, mode):
    factory, others = EnvFactory(env_settings(), None), workers()
    sharded = ShardedEnv(ray, EnvFactory(factory.settings, None, autoreset=AutoresetMode(mode)), 4, 2, 60, restarts=1)
    env, struck = sharded if mode == "SameStep" else factory.finish(sharded), []

    def strike(*_):
        if not struck:
            struck.append(next(worker for worker in workers() if worker not in others))
            struck[0].send_signal(blow)
            sharded._timeout = 4

    episodes = run_episodes(env, piloted, 8, 0, strike).episodes
    assert [episode.outcome for episode in episodes] == ["success"] * 8
    assert max(episode.number for episode in episodes) == 2  # one after the lost episode
    if blow == signal.SIGSTOP:
        struck[0].wait(30)
    env.reset()
    next(worker for worker in workers() if worker not in others).kill()
    with pytest.raises(ChildProcessError, match="all 1 restarts"):
        env.step(np.zeros((4, 4)))
    env.close()


def test_a_second_batch_starts_no_worker_and_both_outlive_a_death(ray):
    others = workers()
    first = ShardedEnv(ray, EnvFactory(env_settings(), None), 4, 2, 60, restarts=1)
    first.reset(seed=0)
    ours = [worker for worker in workers() if worker not in others]
    for dead in (False, True):
        with closing(first.beside(EnvFactory(env_settings(), None), 3)) as second:
            assert [each.outcome for each in run_episodes(second, piloted, 3, 0).episodes] == ["success"] * 3
            assert dead or {*workers()} <= {*ours, *others}
        assert first.step(np.zeros((4, 4)))[3].sum() == 2 * dead
        if not dead:
            ours[0].kill()
    first.close()

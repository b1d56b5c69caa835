"""Everything that starts Ray."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from agents import model_file, train
from agents.evaluation.episodes import run_episodes
from agents.settings import TRAIN
from agents.training.env_factory import EnvFactory
from configs.schema import InputError
from envs.make import env_settings
from envs.pilot import pilot
from envs.workers.cluster import NO_ACCELERATORS, OBJECT_STORE_BYTES, guarded_ray, ray_session
from envs.workers.shards import ShardedEnv

pytestmark = pytest.mark.xdist_group("ray")


def command_of(process):
    """Empty for a process that has ended."""
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


def workers(kind="Worker"):
    return [child for child in psutil.Process().children(recursive=True) if f"ray::{kind}" in command_of(child)]


def piloted(observation, info, *_):
    return pilot(observation, info)


class TestInOneCluster:
    @pytest.fixture(scope="class")
    @staticmethod
    def ray():
        with ray_session(3) as ray:
            yield ray

    def test_ray_starts_no_api_server_and_stays_on_loopback(self, ray):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        commands = list(map(command_of, family))
        assert any("raylet" in each for each in commands)
        assert not any("dashboard.py" in each for each in commands)
        ends = [
            end for process in family for each in process.net_connections() for end in (each.laddr, each.raddr) if end
        ]
        assert ends
        assert {end.ip for end in ends} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}

    def test_workers_change_no_episode(self, ray):
        factory = EnvFactory(env_settings(["task.max_steps=70"]), (16, 16))
        here, there = factory(5), ShardedEnv(ray, factory, 5, 3, timeout=60, restarts=0)
        assert data_equivalence(here.reset(seed=7), there.reset(seed=7), exact=True)
        for actions in np.random.default_rng(0).uniform(-1, 1, (30, 5, 4)):
            ours, theirs = here.step(actions), there.step(actions)
            assert data_equivalence(ours[:4], theirs[:4], exact=True)
            assert data_equivalence(ours[4].get("final_info"), theirs[4].get("final_info"), exact=True)
        there.close()

    def test_a_run_is_the_same_for_any_workers_and_placement(self, ray, trained):
        often = "evaluation.interval=128"
        ways = (["workers=0"], ["workers=3", often], ["workers=2", "perception.placement=driver", often])
        here, *others = (model_file.read(trained("vision=basic", *way) / "last.pt")["policy"] for way in ways)
        for other in others:
            torch.testing.assert_close(other, here, atol=1e-5, rtol=0)

    @pytest.mark.parametrize(("blow", "mode"), [(signal.SIGKILL, "SameStep"), (signal.SIGSTOP, "Disabled")])
    def test_a_killed_or_hung_worker_is_replaced_until_the_cap(self, ray, blow, mode):
        factory, others = EnvFactory(env_settings(), None), workers()
        sharded = ShardedEnv(
            ray, EnvFactory(factory.settings, None, autoreset=AutoresetMode(mode)), 4, 2, 60, restarts=1
        )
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

    def test_a_second_batch_starts_no_worker_and_both_outlive_a_death(self, ray):
        others = workers()
        first = ShardedEnv(ray, EnvFactory(env_settings(), None), 4, 2, 60, restarts=1)
        first.reset(seed=0)
        ours = [worker for worker in workers() if worker not in others]
        for dead in (False, True):
            with closing(first.beside(3)) as second:
                assert [each.outcome for each in run_episodes(second, piloted, 3, 0).episodes] == ["success"] * 3
                assert dead or {*workers()} <= {*ours, *others}
            assert first.step(np.zeros((4, 4)))[3].sum() == 2 * dead
            if not dead:
                ours[0].kill()
        first.close()

    def test_appo_trains_and_resumes_the_same_model_file(self, ray, trained):
        folder = trained("algo=appo", "vision=bbox", "workers=1", "steps=1500")
        first = model_file.load(folder / "last.pt")
        train.main(TRAIN, [f"resume={folder}", f"steps={first.steps + 1000}"])
        second = model_file.load(folder / "last.pt")
        updates = [each.training["learner"]["optimiser"]["state"][0]["step"] for each in (first, second)]
        assert 0 < updates[0] < updates[1]
        assert not torch.equal(first.controller.network.log_std, second.controller.network.log_std)

    def test_appo_replaces_a_worker_and_stops_at_a_nan_loss(self, ray, trained, monkeypatch):
        from agents.learners import appo, rllib_module

        real, after_the_blow = appo.AppoLearner.update, []

        def update(learner, learning_rate):
            result = real(learner, learning_rate)
            if result.decisions and not after_the_blow:
                workers("SingleAgentEnvRunner")[0].kill()
                after_the_blow.append(0)
            elif learner._appo.env_runner_group.num_remote_worker_restarts() and result.decisions:
                monkeypatch.setattr(rllib_module, "bootstrapped", lambda batch, values: values * torch.nan)
            return result

        monkeypatch.setattr(appo.AppoLearner, "update", update)
        with pytest.raises(InputError, match="NaN"):
            trained("algo=appo", "vision=none", "workers=1", "steps=100000")


def test_ray_is_refused_if_the_guard_no_longer_fits(monkeypatch):
    monkeypatch.delattr(guarded_ray()._private.node.Node, "start_api_server")
    with pytest.raises(InputError, match="metadata"):
        guarded_ray()


def test_a_cluster_of_two_nodes_trains(trained):
    guarded_ray()
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        for _ in range(2):
            node = {
                "num_cpus": 1,
                "object_store_memory": OBJECT_STORE_BYTES,
                "include_dashboard": False,
                **NO_ACCELERATORS,
            }
            cluster.add_node(**node)
        with ray_session(2, cluster.address) as ray:
            env = ShardedEnv(ray, EnvFactory(env_settings(), None), 2, 2, 60, 0)
            assert len({worker.ppid() for worker in workers()}) == 2  # one raylet each
            env.close()
        folder = trained("vision=bbox", "workers=2", f"ray_address={cluster.address}")
        assert json.loads((folder / "metrics.json").read_text())["steps"] >= 512
    finally:
        cluster.shutdown()


def test_ctrl_c_saves_and_leaves_no_process(tmp_path):
    arguments = [sys.executable, "-m", "agents.train", "vision=oracle", "workers=2", "num_envs=16", "steps=100000000"]
    run = psutil.Popen([*arguments, f"out={tmp_path}"], stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while not (tmp_path / "last.pt").exists():
            assert run.poll() is None
            time.sleep(0.1)
        time.sleep(3)
        family = run.children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        errors = run.communicate(timeout=90)[1]
    finally:
        if run.poll() is None:
            run.kill()
    assert run.returncode == 130
    assert "Traceback" not in errors
    assert model_file.load(tmp_path).steps == model_file.load(tmp_path / "last.pt").steps > 0
    assert [each for each in psutil.wait_procs(family, 10)[1] if each.status() != psutil.STATUS_ZOMBIE] == []

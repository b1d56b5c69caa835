"""Training on Ray workers."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import torch

from agents import model_file, train
from agents.settings import TRAIN
from agents.training.env_factory import EnvFactory
from configs.schema import InputError
from envs.make import env_settings
from envs.workers.cluster import NO_ACCELERATORS, OBJECT_STORE_BYTES, guarded_ray, ray_session
from envs.workers.shards import ShardedEnv
from tests.envs.workers.processes import workers

pytestmark = pytest.mark.xdist_group("ray")


class TestInOneCluster:
    @pytest.fixture(scope="class")
    @staticmethod
    def ray():
        with ray_session(3) as ray:
            yield ray

    def test_a_run_is_the_same_for_any_workers_and_placement(self, ray, trained):
        often = "evaluation.interval=128"
        ways = (["workers=0"], ["workers=3", often], ["workers=2", "perception.placement=driver", often])
        here, *others = (model_file.read(trained("vision=basic", *way) / "last.pt")["policy"] for way in ways)
        for other in others:
            torch.testing.assert_close(other, here, atol=1e-5, rtol=0)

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

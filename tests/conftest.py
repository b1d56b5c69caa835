import gc
import signal

import pytest
import torch

from agents import train
from agents.settings import TRAIN
from configs.command import FULL_COLLECTION_INTERVAL

BRIEF = ["workers=0", "num_envs=8", "steps=512", "task.max_steps=100", "device=cpu"]

# Hydra and numba make millions of small objects, and each full search for cycles takes a second once torch is loaded.
gc.set_threshold(20_000, 10, FULL_COLLECTION_INTERVAL)


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """The networks here are tiny, and idle threads would spin on the cores that other tests use."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and the commands that tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Run `agents.train` briefly in this process, and return the run's folder."""

    def run(*overrides, root_config=TRAIN):
        out = tmp_path_factory.mktemp("run")
        train.main(root_config, [*BRIEF, f"out={out}", *overrides])
        return out

    return run

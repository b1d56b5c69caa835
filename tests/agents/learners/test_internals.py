"""We rely on the insides of these methods. When one changes, read it again and mend our side, then its digest here."""

import hashlib
import inspect
from pkgutil import resolve_name

import pytest

from envs.workers.cluster import guarded_ray

SB3 = {  # for agents/learners/sb3_internals.py
    "sb3_contrib:RecurrentPPO._setup_model": "546ffb789fdf",
    "sb3_contrib:RecurrentPPO.collect_rollouts": "8a5c6a8c7a45",
    "sb3_contrib:RecurrentPPO.train": "0f56ee8be591",
    "sb3_contrib.common.recurrent.buffers:RecurrentDictRolloutBuffer": "92bfc68432dd",
    "stable_baselines3.common.buffers:DictRolloutBuffer.add": "19875423ca87",
}
RLLIB = {  # for agents/learners/rllib_internals.py
    "ray.rllib.algorithms.appo:APPO._sample_and_get_connector_states": "66da9a1d8ec8",
    "ray.rllib.algorithms.appo:APPO._setup_logdir": "56092584721d",
    "ray.rllib.algorithms.impala.impala_learner:IMPALALearner.build": "fb5363493ec3",
    "ray.rllib.algorithms.impala.impala_learner:_LearnerThread": "e70ddc808112",
    "ray.rllib.env.env_runner_group:EnvRunnerGroup.add_workers": "22a4c33726d3",
}


def digest(name):
    return hashlib.sha256(inspect.getsource(resolve_name(name)).encode()).hexdigest()[:12]


@pytest.mark.parametrize("known", [SB3, RLLIB], ids=["sb3", "rllib"])
def test_the_library_is_as_we_read_it(known):
    guarded_ray()
    assert {name: digest(name) for name in known} == known

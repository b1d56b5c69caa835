import numpy as np
import pytest
import torch
from gymnasium.vector import VectorWrapper
from pytest import approx

from agents.learners.ppo import PpoLearner
from agents.policy.network import Memory, Network
from agents.settings import TRAIN, TrainSettings
from agents.training.env_factory import EnvFactory
from envs.observation import Layout


class Recording(VectorWrapper):
    def __init__(self, env, lose=False):
        super().__init__(env)
        self.steps, self.lose = [], lose

    def reset(self, **kwargs):
        self.first = self.env.reset(**kwargs)
        return self.first

    def step(self, actions):
        self.steps.append(step := self.env.step(actions))
        if self.lose and "final_info" in step[4]:
            step[4]["final_info"]["outcome"][:] = "lost"
        return step


def rollout(lose=False, precision=torch.float32):
    """One rollout of 5 decisions in envs that time out after 3, with no learning."""
    overrides = ["task.max_steps=30", "algo.rollout=5", "policy.log_std=-5", "algo.minibatches=2"]
    settings = TrainSettings.checked(TRAIN.compose(overrides))
    torch.manual_seed(0)
    env, network = Recording(EnvFactory(settings.env, None)(4), lose), Network({}, settings.policy, Layout())
    learner = PpoLearner(network, env, settings.algo, lambda: 0, precision)
    return learner.update(0.0), learner.ppo, env, network


def test_a_time_out_bootstraps_from_the_final_observation_and_the_old_memory():
    update, ppo, env, network = rollout()
    _, rewards, _, truncated, info = env.steps[2]
    assert truncated.all()
    before = [step[0]["sensors"] for step in (env.first, *env.steps[:2])]
    seen = [*before, np.stack([each["sensors"] for each in info["final_obs"]])]
    features = network.fusion({"sensors": torch.tensor(np.stack(seen)).flatten(0, 1)}).unflatten(0, (4, 4))
    values, _ = network.critic.run(features, Memory(torch.zeros(1, 4, 64), torch.zeros(1, 4, 64)))
    assert ppo.rollout_buffer.returns[2] == approx(0.1 * rewards + 0.99 * values[-1, :, 0].detach().numpy(), abs=1e-5)
    assert [(episode.outcome, episode.length) for episode in update.episodes] == [("timeout", 3)] * 4


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_minibatches_replay_the_rollout_exactly(precision):
    _, ppo, _, _ = rollout(precision=precision)
    batches = list(ppo.rollout_buffer.get())
    for batch in batches:
        values, log_prob, _ = ppo.policy.evaluate_actions(
            batch.observations, batch.actions, batch.lstm_states, batch.episode_starts
        )
        torch.testing.assert_close(values[:, 0], batch.old_values)
        torch.testing.assert_close(log_prob, batch.old_log_prob, atol=1e-3, rtol=0)
    assert sorted(torch.cat([batch.returns for batch in batches]).tolist()) == sorted(
        ppo.rollout_buffer.returns.ravel()
    )


def test_a_lost_step_has_no_advantage_and_its_episode_does_not_count():
    update, ppo, _, _ = rollout(lose=True)
    assert ppo.rollout_buffer.advantages[2] == approx(0, abs=1e-6)
    assert update.episodes == []


def test_envs_that_also_fly_the_evaluation_finish_their_episodes_first():
    class OneSurfaces(VectorWrapper):
        up = 0

        def step(self, actions):
            return self.env.step(np.array([[0, 0, self.up, 0], [0, 0, 0, 0]]))

    settings = TrainSettings.checked(TRAIN.compose(["task.max_steps=1000", "algo.rollout=2"]))
    env = OneSurfaces(EnvFactory(settings.env, None)(2))
    learner = PpoLearner(Network({}, settings.policy, Layout()), env, settings.algo, lambda: 0, torch.float32)
    assert learner.update(0.0).episodes == []
    env.up = 1
    with learner.evaluation_envs(4) as evaluation:
        evaluation.reset(seed=1)
    env.up = 0
    surfaced, lingered = learner.update(0.0).episodes
    assert (surfaced.outcome, lingered.outcome, lingered.length) == ("emergence", "timeout", 100)
    assert 2 * surfaced.length < lingered.length  # so later episodes ended too, and were left out

from pytest import approx

from agents import model_file
from agents.evaluation.episodes import run_episodes
from agents.evaluation.policies import of_controller
from agents.reports.flights import FlightRecorder
from agents.training.env_factory import EnvFactory


def test_an_episode_flies_the_same_alone_in_a_batch_or_after_another():
    model = model_file.load("pretrained")

    def actions(num_envs, episodes, seed):
        env, recorder = EnvFactory(model.settings.env, (96, 96))(num_envs), FlightRecorder(model.settings.task)
        results = run_episodes(env, agent, episodes, seed, recorder)
        return [flight.moments["action"][:-1] for flight in recorder.flights(results.episodes, 0.2)]

    agent = of_controller(model.controller, 3).agent
    in_batch = actions(3, 3, 10)[2]
    after_another = actions(1, 1, 12)[0]  # the agent still holds env 0's memory of its last episode
    agent = of_controller(model.controller, 1).agent
    alone = actions(1, 1, 12)[0]
    assert in_batch[:6] == approx(alone[:6], abs=1e-3)  # later, a rounded pixel sets the flights apart
    assert (after_another == alone).all()

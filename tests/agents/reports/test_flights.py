import numpy as np
from pytest import approx

from agents.evaluation.episodes import Episode
from agents.reports.flights import Flight, moment_of
from envs.make import env_settings


def test_a_flights_measures_by_hand():
    moments = np.zeros(4, moment_of(env_settings().task))
    gate = moments["props"]["gate"]
    moments["position"], gate["position"] = [(0, 0, 0), (3, 0, 0), (3, 0, 2), (3, 0, 4)], (5, 0, 5)
    moments["action"][:, 0], gate["in_view"][2:], moments["attitude"]["yaw"] = (1, -1, -1, np.nan), 1, -170
    moments["current"] = 0.3, 0, -0.4
    measures = Flight(Episode(0, 0, "success", 0, {}, 3, False), moments, 0.2).measures()
    expected = {"seconds": 0.6, "path_efficiency": 5 / 7, "action_change": 2 / 8, "seconds_to_sighting": 0.4}
    assert measures == approx({**expected, "start_bearing": 145, "fog_density": 0, "current": 0.5})

import gymnasium
import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from envs.make import env_settings
from sim.sensors.dvl import FIELDS
from sim.twin import Twin

VELOCITY = "velocity_right", "velocity_up", "velocity_forward"


def readings(options, count=1, decisions=1):
    """(decisions, count, fields) from hulls 2 m above the bed, that face +x and move at (0.5, 0.1, 0.2)."""
    twin = Twin(env_settings([f"vehicle.sensors=[{{kind:dvl,{options}}}]"], task="pass"), count, None)
    twin.reset(None, np.arange(count))
    twin.state["position"], twin.state["velocity"] = (0, 9.32, 0), (0.5, 0.1, 0.2)
    twin.state["axes"], read = [(0, 0, -1), (0, 1, 0), (1, 0, 0)], []
    for twin.state["steps"] in range(decisions):
        read.append(twin.readings()["dvl"])
    return np.array(read)


def test_it_reads_the_velocity_in_the_hulls_axes_and_the_altitude_while_it_has_a_lock():
    assert readings("noise:0,scale_error:0,lost:[0,0]")[0, 0] == approx([-0.2, 0.1, 0.5, 2, 1], abs=1e-6)
    assert not readings("lost:[0,0],reach:1.9").any()


def test_noise_and_loss_are_each_readings_and_the_scale_error_is_each_episodes():
    noisy = readings("noise:0.05,scale_error:0,lost:[0.3,0.3]", 4, 1000)
    lock = FIELDS.read(noisy, "lock") == 1
    assert lock.mean(0) == approx(0.7, abs=0.05)
    assert FIELDS.read(noisy, *VELOCITY)[lock].std(0) == approx(0.05, rel=0.05)
    assert not noisy[~lock].any()
    gains = FIELDS.read(readings("noise:0,scale_error:0.1,lost:[0,0]", 500, 2), "velocity_forward") / 0.5
    assert (gains[0] == gains[1]).all()
    assert (gains.min(), gains.max()) == approx((0.9, 1.1), abs=0.005)


def test_it_adds_a_key_to_the_observation_and_changes_no_other():
    def observe(count, seed, *overrides):
        env = gymnasium.make_vec("AUVNav/Gate-v0", count, image_size=None, vehicle="bluerov2", overrides=overrides)
        env.reset(seed=seed)
        observation = env.step(np.ones((count, 4)))[0]
        assert observation in env.observation_space
        return observation

    batch, alone = (observe(*each, "vehicle.sensors=[{kind:dvl,lost:[0,0]}]") for each in ((3, 0), (1, 2)))
    assert (batch["dvl"][2] == alone["dvl"][0]).all()
    assert (batch["sensors"] == observe(3, 0)["sensors"]).all()
    with pytest.raises(InputError, match="dvl is listed twice"):
        env_settings(["vehicle.sensors=[{kind:dvl},{kind:dvl}]"])

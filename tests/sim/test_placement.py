import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from envs.world import default_world
from sim.twin import Twin


@pytest.fixture(scope="module")
def starts():
    twin = Twin(default_world(), 20_000, None)
    twin.reset(None, np.arange(20_000))
    return twin


def spread(values):
    return np.percentile(values, [0, 50, 100])


def gates(twin):
    return twin.poses["origin"][:, 0] + twin.world.gate.target @ twin.poses["axes"][:, 0]


def bearings(twin):
    right, _, ahead = np.einsum("nij,nj->in", twin.state["axes"], gates(twin) - twin.state["position"])
    return np.degrees(np.arctan2(right, ahead))


def test_start_statistics_match_the_scenes(starts):
    state = starts.state
    to_gate = gates(starts) - state["position"]
    sideways, _, along = np.abs(np.einsum("nij,nj->in", starts.poses["axes"][:, 0], to_gate))
    assert spread(np.linalg.norm(to_gate, axis=1)) == approx([3.8, 7.3, 10.7], abs=0.25)
    assert spread(along) == approx([3.3, 5.8, 8.5], abs=0.25)
    assert spread(sideways) == approx([0, 3.7, 7.9], abs=0.25)
    assert spread(11 - gates(starts)[:, 1]) == approx([0.8, 1.9, 3.0], abs=0.1)
    assert np.mean(np.isclose(state["sensors"][:, 9], 0.12)) == approx(0.56, abs=0.015)

    bearing = np.abs(bearings(starts))
    assert np.mean(bearing < 90) == approx(0.5, abs=0.015)
    assert spread(bearing[bearing < 90]) == approx([16, 43, 76], abs=3)
    assert spread(bearing[bearing > 90]) == approx([106, 133, 166], abs=3)
    assert 1 - starts.boxes().in_view[:, 0].mean() == approx(0.64, abs=0.02)


@pytest.mark.parametrize(
    ("sign_x", "sign_z", "headings", "side"),
    [(1, 1, {0, 270}, 1), (-1, 1, {0, 90}, -1), (1, -1, {180, 270}, -1), (-1, -1, {180, 90}, 1)],
)
def test_each_quarter(starts, sign_x, sign_z, headings, side):
    x, _, z = starts.state["position"].T
    quarter = (np.sign(x) == sign_x) & (np.sign(z) == -sign_z)
    state = starts.state[quarter]
    assert len(state) / starts.num_envs == approx(0.25, abs=0.015)
    assert set(state["sensors"][:, 7].round() % 360) == headings
    assert (np.sign(bearings(starts)[quarter]) == side).all()
    assert gates(starts)[quarter].mean(0)[::2] == approx([11.7 * sign_x, -22.9 * sign_z], abs=0.1)


def test_water_and_light_cover_their_ranges(starts):
    assert spread(starts.conditions["fog_density"]) == approx([0.15, 0.25, 0.35], abs=0.003)
    assert spread(starts.conditions["fog_colour"][:, 2]) == approx([0.5, 0.65, 0.8], abs=0.004)
    assert spread(starts.conditions["sunlight"][:, 0]) == approx([0.1, 0.55, 1.0], abs=0.01)
    assert starts.conditions["sun"][:, 1].min() == approx(0.5, abs=0.01)


def test_a_seed_gives_the_same_start_in_any_batch(starts):
    twin = Twin(default_world(), 2, None)
    twin.reset(None, [5, 6])
    twin.reset(np.array([False, True]), [0, 77])
    assert (twin.state == starts.state[[5, 77]]).all()


def test_staged_vehicles_face_the_gate_from_inside_the_pool():
    twin = Twin(default_world(), 500, None)
    twin.stage(np.arange(500), distractors=True, shown=np.arange(500) % 2 == 0)
    assert twin.boxes().in_view[:, 0].tolist() == [True, False] * 250
    x, y, z = twin.state["position"].T
    assert (np.hypot(x, np.abs(z) + 19.05) < 49.5).all()
    assert (np.linalg.norm((twin.poses["origin"][:, 1:] - gates(twin)[:, None])[..., ::2], axis=2) <= 4).all()
    assert y.min() >= 7.4


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("vehicle.mass=0", "vehicle.mass"),
        ("water.fog_density=[0.4,0.1]", "water.fog_density"),
        ("vehicle.drag=60", "vehicle.drag"),
        ("camera.near=nan", "camera.near"),
    ],
)
def test_an_impossible_world_is_refused_by_field(override, named):
    with pytest.raises(InputError, match=named):
        default_world(override)

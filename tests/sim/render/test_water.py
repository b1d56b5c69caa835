"""`water=ocean`: the image formation model by hand, and each effect on its own."""

import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from envs.world import default_world
from sim.render.light import dappled, light_of, through_water
from sim.twin import Twin
from sim.water import Water

EFFECTS = "halo", "waves", "caustics", "reflection", "particles", "white_balance", "blur", "noise"
# Jerlov II as published: a + b, b and Kd.
BETA, SCATTERING, KD = np.array([[0.58, 0.419, 0.532], [0.27, 0.365, 0.516], [0.40, 0.089, 0.068]])


@pytest.fixture
def still(posed):
    """Type II with no effect switched on. The lens is at `position`."""

    def make(position, angles=(0, 0, 0), image_size=(101, 101)):
        twin = posed(position, angles, "water=jerlov2", "camera.position=[0,0,0]", image_size=image_size)
        for name in EFFECTS:
            twin.optics[name] = 0
        twin.optics["exposure"] = 0.5
        twin.conditions["fog_colour"], twin.conditions["sunlight"], twin.conditions["sun"] = 0.4, 0, (0, 1, 0)
        return twin

    return make


def light_in(twin, depth):
    optics = twin.optics.view(np.recarray)[0]
    return light_of(twin.conditions.view(np.recarray)[0], optics, depth, 0.0), optics


def test_a_plate_in_type_two_by_hand(still):
    twin = still((12.945, 8.9, -24), image_size=(101, 101))  # 2 m before the red strip, and 2.1 m deep
    frame = twin.render()[0]
    light, kept = 0.55 * np.exp(-KD * 2.1), np.exp(-BETA * 2)
    endless = 0.4 * light * SCATTERING / BETA
    plate = np.array([0.8, 0, 0.02]) * light * kept + endless * (1 - kept)
    gain = frame[50, 80, 1] / endless[1]  # exposure is one factor for the whole frame
    assert frame[50, 80] == approx(gain * endless, abs=1.1)
    assert frame[50, 50] == approx(gain * plate, abs=1.1)
    assert twin.draws()["fog_density"] == approx(0.419)
    assert twin.boxes().clarity[0, 0] == approx(np.exp(-0.419 * np.hypot(2, 12.945 - 11.562)), rel=0.01)


# At the last, the red light gained by climbing equals the light lost on the way.
@pytest.mark.parametrize(("name", "rise"), [("II", -0.7), ("II", 0.5), ("I", 1.0), ("I", 0.31 / 0.36)])
def test_a_slanting_ray_sums_the_light_scattered_along_it(name, rise):
    world = default_world("water=ocean", f"water.optics.types=[{name}]", "water.sun_intensity=[0,0]")
    twin, water = Twin(world, 1, None), world.water.optics.table[name]
    twin.reset(None, 0)
    a, b, kd = np.array([water.absorption, water.scattering, water.dimming])
    twin.conditions["fog_density"], twin.conditions["fog_colour"] = a[1] + b[1], 1
    light, optics = light_in(twin, depth=3)
    along = np.linspace(0, 2.5, 2001)[:, None]
    arriving = 0.55 * np.exp(-kd * (3 - rise * along)) * np.exp(-(a + b) * along)
    expected = 0.7 * arriving[-1] + np.trapezoid(b * arriving, along, axis=0)
    own = tuple(0.7 * np.array(light.ambient))
    assert through_water(light, optics, own, 2.5, rise, 0.0) == approx(expected, rel=4e-3)


def test_episodes_draw_every_type_in_its_own_proportions():
    twin = Twin(default_world("water=ocean"), 3000, None)
    twin.reset(None, np.arange(3000))
    assert np.percentile(twin.draws()["fog_density"], [0, 50, 100]) == approx([0.06, 0.18, 0.30], abs=0.006)
    types, counts = np.unique(twin.optics["attenuation"], axis=0, return_counts=True)
    assert counts == approx([500] * 6, abs=70)
    assert types[-1] == approx(np.array([0.31, 0.055, 0.013]) / 0.055)
    assert abs(np.corrcoef(twin.optics["noise"], twin.conditions["fog_density"])[0, 1]) < 0.06


def test_the_gate_is_mirrored_in_the_surface(still):
    twin = still((11.562, 10, -29), image_size=(200, 200))  # 1 m deep, 7 m from the gate
    twin.conditions["fog_density"] = 0.05
    plain = twin.render()[0].astype(int)
    twin.optics["reflection"] = 1
    rows, columns = np.nonzero(np.abs(twin.render()[0] - plain).max(-1) > 3)
    # The gate spans 1.4 to 3 m of depth, so its image stands 2.4 to 4 m above the lens. The focal length is 111.1 px.
    assert [rows.min(), rows.max() + 1] == approx(100 - 111.1 * np.array([4, 2.4]) / 7, abs=1)
    assert [columns.min(), columns.max() + 1] == approx(100 + 111.1 * np.array([-1.6, 1.6]) / 7, abs=1)
    assert np.abs(twin.render()[0] - plain)[45, 122].max() > 20  # the strip, whose faces are one-sided


def test_caustics_move_light_about_and_add_none(still):
    twin = still((0, 9, -26))
    twin.optics["caustics"] = 1
    light, _ = light_in(twin, 2)
    factors = [dappled(light, point, 0.0) for point in np.random.default_rng(0).uniform(-20, 20, (4000, 3))]
    assert np.mean(factors) == approx(1, abs=0.08)
    assert np.std(factors) > 1
    assert dappled(light, (1, 2, 3), 0.5) == 1


@pytest.mark.parametrize("effect", ["waves", "caustics", "particles", "noise"])
def test_an_effect_changes_with_time_and_still_water_does_not(still, effect):
    twin = still((11, 9, -26))
    twin.conditions["sunlight"], twin.conditions["fog_density"] = 1, 0.1
    twin.optics["waves"] = 0
    frames = []
    for strength in (0, 20 if effect == "particles" else 1):
        twin.optics[effect] = strength
        for steps in (0, 100):
            twin.state["steps"] = steps
            frames.append(twin.render()[0].astype(int))
    # The sun's glare always trembles, so the top rows are left out.
    calm, moving = np.abs(frames[0] - frames[1])[30:], np.abs(frames[2] - frames[3])[30:]
    assert calm.max() <= 1
    assert moving.max() > 4


def test_specks_stay_where_they_are_as_the_camera_turns(still):
    twin = still([(0, 5, 0)] * 2, [(0, 0, 0), (0, 0, 90)])
    twin.conditions[1], twin.optics[1] = twin.conditions[0], twin.optics[0]
    clean = twin.render().astype(int)
    twin.optics["particles"] = 50
    level, rolled = twin.render() - clean
    assert (level > 10).sum() > 10
    assert np.abs(np.rot90(level, -1) - rolled).max() <= 2


def test_exposure_white_balance_and_noise_are_as_set(still):
    twin = still((11, 9, -26))
    twin.optics["exposure"] = 0.4
    clean = twin.render()[0].astype(float)
    assert clean.mean((0, 1)).max() == approx(0.4 * 255, abs=0.5)
    twin.optics["noise"] = 4
    noise = twin.render()[0] - clean
    assert (noise.mean(), noise.std()) == approx((0, 4), abs=0.15)
    assert abs(np.corrcoef(noise[..., 0].ravel(), noise[..., 1].ravel())[0, 1]) < 0.05
    twin.optics["white_balance"] = 1
    assert twin.render()[0].mean((0, 1)) == approx([0.4 * 255] * 3, abs=1)


@pytest.mark.parametrize("size", [(8, 8), (37, 61)])
def test_blur_is_three_taps_with_the_edges_repeated(still, size):
    twin = still((12, 9, -23.5), (10, 20, 30), size)
    twin.conditions["fog_density"], twin.optics["exposure"] = 0.05, 0.3
    padded = np.pad(twin.render()[0].astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
    rows = 0.18 * (padded[:-2] + padded[2:]) + 0.64 * padded[1:-1]  # a variance of 0.6²
    twin.optics["blur"] = 0.6
    assert np.abs(twin.render()[0] - (0.18 * (rows[:, :-2] + rows[:, 2:]) + 0.64 * rows[:, 1:-1])).max() <= 1


def test_a_frame_depends_on_its_seed_and_step_alone():
    world = default_world("water=ocean")
    batch, alone = Twin(world, 5, (40, 52)), Twin(world, 1, (40, 52))
    batch.reset(None, np.arange(5))
    alone.reset(None, 3)
    for _ in range(3):
        batch.render()
        batch.step(0.3)
        alone.step(0.3)
    batch.reset(np.arange(5) == 1, 9)
    assert (batch.render()[3] == alone.render()[0]).all()


@pytest.mark.parametrize("density", [0, 30])
def test_extreme_water_gives_a_frame_and_no_garbage(posed, density):
    murk = f"water.fog_density=[{density},{density}]", "water.optics.noise=[0,0]", "water.optics.particles=[0,0]"
    twin = posed([(0, 1, 0)] * 12, (-90, 0, 0), "water=ocean", *murk, image_size=(16, 16))
    brightest = twin.render().max((1, 2, 3))
    assert (brightest > 100).all() if density == 0 else (brightest == 0).all()


def test_water_written_before_there_were_optics_is_plain_fog():
    values = default_world().water.plain()
    assert "optics" not in values
    assert Water.checked(values).optics is None


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("water.optics.types=[IV]", "IV, which is not in table; choose from I, IA"),
        ("water.optics.types=[]", "water.optics.types"),
        ("water.optics.blur=[0,3]", r"water.optics.blur.*less than or equal to 0.8"),
        ("water.optics.table.I.absorption=[0,0,0]", "water.optics.table.I.absorption"),
    ],
)
def test_impossible_optics_are_refused_by_field(override, message):
    with pytest.raises(InputError, match=message):
        default_world("water=ocean", override)

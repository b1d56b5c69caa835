"""A faulty camera, against a faultless one in the same flight."""

import numpy as np
import pytest
from pytest import approx

from envs.world import default_world
from sim.twin import Twin

TURNING = (0.4, 0.1, -0.1, 0.3)


def films(*overrides, count=4, decisions=12, size=(24, 32)):
    """The frames and the gate's boxes, (decisions + 1, count, ...), with the faults and without them."""
    world, results = default_world("scene=open", *overrides), []
    for faults in (True, False):
        twin, shots = Twin(world, count, size, camera_faults=faults), []
        twin.reset(None, np.arange(count))
        for _ in range(decisions + 1):
            shots.append((twin.render(), twin.named_boxes()["gate_box"]))
            twin.step(TURNING)
        results.append([np.array(each) for each in zip(*shots, strict=True)])
    return results


def test_a_late_frame_is_that_of_an_earlier_decision():
    (late, _), (prompt, _) = films("camera.latency=[0.4,0.4]")
    assert np.abs(late[2:].astype(int) - prompt[:-2]).max() <= 1
    assert np.abs(late[:2].astype(int) - prompt[0]).max() <= 1
    assert np.abs(late[2:].astype(int) - prompt[2:]).max() > 10


def test_an_age_between_two_decisions_lies_between_their_views():
    (_, late), (_, prompt) = films("camera.latency=[0.05,0.05]", count=40, decisions=6)
    whole = (np.abs(prompt[-2:, :, :2] - 0.5) + prompt[-2:, :, 2:] / 2 < 0.45).all((0, 2)) & (prompt[-1, :, 2] > 0)
    assert whole.sum() >= 2
    assert late[-1, whole] == approx(0.75 * prompt[-1, whole] + 0.25 * prompt[-2, whole], abs=1e-3)


def test_a_lost_frame_repeats_the_last_one_noise_and_all():
    (seen, _), (live, _) = films("camera.dropout=[0.3,0.3]", "water=ocean", count=40, decisions=20, size=(8, 8))
    repeated = (seen[1:] == seen[:-1]).all((2, 3, 4))
    assert repeated.mean() == approx(0.3, abs=0.05)
    assert np.abs(seen[1:][~repeated].astype(int) - live[1:][~repeated]).max() <= 1


@pytest.mark.parametrize("seed", [0, 1])
def test_a_drawn_lens_sees_what_a_camera_so_described_would(seed):
    faults = "vehicle.camera_faults={latency:[0,0],dropout:[0,0],rotation:[0,0,0],field_of_view:0.2}"
    drawn = Twin(default_world(faults), 1, (48, 64), camera_faults=True)
    drawn.reset(None, seed)
    across = np.degrees(2 * np.arctan(drawn._faulty[0].lenses["half_width"][0]))
    described = Twin(default_world(f"camera.field_of_view={across}"), 1, (48, 64))
    described.reset(None, seed)
    assert abs(across - 83.97) > 2
    assert np.abs(drawn.render().astype(int) - described.render()).max() <= 2


def test_a_vehicle_with_thrusters_draws_its_cameras_errors_and_the_box_has_none():
    twin = Twin(default_world("vehicle=bluerov2"), 3000, None, camera_faults=True)
    twin.reset(None, np.arange(3000))
    lenses = twin._faulty[0].lenses
    angles = np.degrees(np.arcsin([-lenses["axes"][:, 2, 1], lenses["axes"][:, 2, 0], lenses["axes"][:, 0, 1]]))
    assert angles.std(1) == approx([3, 2, 2], rel=0.05)
    assert np.log(np.arctan(lenses["half_width"])).std() == approx(0.03, rel=0.05)
    assert not Twin(default_world(), 1, None, camera_faults=True)._faulty


def test_a_camera_pitched_down_sees_the_gate_higher(posed):
    level, down = (posed((11.6, 8.8, -27), (0, 0, 0), f"camera.rotation=[{pitch},0,0]") for pitch in (0, 5))
    shift = np.tan(np.radians(5)) / np.tan(np.radians(83.97 / 2)) / 2
    assert level.boxes().where[0, 0, 1] - down.boxes().where[0, 0, 1] == approx(shift, abs=0.003)


def test_one_fault_changes_no_other_and_all_are_saved():
    box, rov = (
        default_world(f"vehicle={name}", "vehicle.camera_faults.latency=[0.1,0.1]") for name in ("box", "bluerov2")
    )
    assert box.plain()["vehicle"]["camera_faults"]["dropout"] == [0, 0]
    assert rov.plain()["vehicle"]["camera_faults"]["dropout"] == [0, 0.35]

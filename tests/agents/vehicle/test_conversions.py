"""Against hand-worked values, and against the twin seen in ArduSub's frames."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from agents.vehicle import conversions
from envs.world import default_world
from sim.sensors.inertial import INERTIAL
from sim.twin import Twin

EXACT = [f"vehicle.{kind}={{acceleration:0,spin:0,angle:0,depth:0}}" for kind in ("noise", "bias")] + [
    "vehicle.attitude_error=0"
]
TO_NED = np.array([[0, 0, 1], [1, 0, 0], [0, -1, 0]])


@pytest.mark.parametrize(
    ("action", "vehicle", "expected"),
    [
        ((0, 0, 0, 0), {}, (0, 0, 500, 0)),
        # 1 rad/s of 2.651 is 135.8 of the 360 µs beyond the dead zone, and 175.8 µs of 400 is 439.5.
        ((1, -1, 1, -1), {}, (1000, -1000, 1000, -440)),
        ((0, 0, 0, 0.01), {}, (0, 0, 500, 103)),
        ((-0.25, 0.5, -1, 0.5), {"yaw_share": 0.4, "dead_zone": 0}, (-250, 500, 0, 200)),
        # 0.2 of the 380 µs beyond the dead zone is 76, and 96 µs of 200 is 480.
        ((0.2, -0.7, 0.2, 0.5), {"yaw_share": 0.4, "gain": 0.5, "dead_zone": 20}, (400, -1000, 700, 480)),
        ((0, 0, -0.4, 0), {"throttle_gain": 2}, (0, 0, 400, 0)),
        ((7, -7, -7, 0.9), {"yaw_share": 2}, (1000, -1000, 0, 1000)),
    ],
)
def test_actions_map_onto_manual_controls_ranges(action, vehicle, expected):
    control = conversions.manual_control(np.float32(action), **vehicle)
    assert control == expected
    assert {type(axis) for axis in control} == {int}


def test_hand_worked_messages():
    """Nose 30° up, heading east, rolling to starboard, and gathering speed ahead, to starboard and downwards."""
    attitude = SimpleNamespace(roll=0, pitch=np.pi / 6, yaw=np.pi / 2, rollspeed=0.1, pitchspeed=0.2, yawspeed=0.3)
    force = conversions.specific_force(SimpleNamespace(xacc=500 + 100, yacc=200, zacc=-866 + 300))
    depth = conversions.depth(SimpleNamespace(press_abs=1209.25))
    expected = 1.961, -2.942, 0.981, -0.2, 0.3, -0.1, -30, 90, 0, 2
    assert conversions.sensors(attitude, force, depth) == approx(expected, abs=1e-3)
    # At rest with the starboard side 30° down.
    attitude.roll, attitude.pitch = np.pi / 6, 0
    fields = conversions.sensor_fields(attitude, (0, -4.903, -8.493), -0.1)
    assert [fields[name] for name in ("acceleration_right", "acceleration_up", "roll", "depth")] == approx(
        [0, 0, -30, 0], abs=1e-3
    )
    assert conversions.depth(SimpleNamespace(press_abs=1050.352), 95_000, 1.024) == approx(1)


def test_a_broken_action_reaches_no_thruster():
    with pytest.raises(ValueError, match="not finite"):
        conversions.manual_control([0, np.nan, 0, 0])


@pytest.mark.parametrize(("axis", "freedom", "sign"), [(0, 0, 1), (1, 1, 1), (2, 2, -1), (3, 5, 1)])
def test_each_axis_moves_the_twin_as_it_moves_an_ardusub(axis, freedom, sign):
    """Above neutral, x is forward, y right, z up and r clockwise from above."""
    twin, action = (
        Twin(default_world("scene=open", "vehicle=bluerov2", "vehicle.current=[0,0]"), 1, None),
        np.eye(4)[axis],
    )
    twin.reset(None, [0])
    for _ in range(4):
        twin.step(action / 2)
    state = twin.state[0]
    motion = np.r_[TO_NED @ state["axes"] @ state["velocity"], -TO_NED @ state["axes"] @ state["angular_velocity"]]
    assert np.subtract(conversions.manual_control(action), (0, 0, 500, 0)).argmax() == axis
    assert (sign * motion).argmax() == freedom


def test_an_ardusubs_messages_give_the_twins_sensors():
    twin = Twin(default_world("scene=open", "scene.approach.tilt=40", "vehicle=bluerov2", *EXACT), 50, None)
    twin.reset(None, np.arange(50))
    before = twin.state["velocity"].copy()
    twin.step(np.random.default_rng(0).uniform(-1, 1, (50, 4)))
    for state, velocity in zip(twin.state, before, strict=True):
        to_world = Rotation.from_matrix(TO_NED @ state["axes"].T @ TO_NED.T)
        angles, spin = to_world.as_euler("ZYX"), to_world.inv().apply(-TO_NED @ state["angular_velocity"])
        names = "yaw", "pitch", "roll", "rollspeed", "pitchspeed", "yawspeed"
        attitude = SimpleNamespace(**dict(zip(names, [*angles, *spin], strict=True)))
        felt = to_world.inv().apply(TO_NED @ (state["velocity"] - velocity) / 0.2 - [0, 0, 9.80665])
        assert conversions.sensors(attitude, felt, 11 - state["position"][1]) == approx(state["sensors"], abs=1e-4)
    assert list(conversions.sensor_fields(attitude, felt, 1)) == [field.name for field in INERTIAL]


def test_a_wider_cameras_picture_is_cut_to_the_trained_view():
    def picture(field_of_view, size):
        twin = Twin(default_world(f"camera.field_of_view={field_of_view}"), 1, size)
        twin.stage([3], False, True)
        return twin.render()[0]

    layout = {"image_size": [48, 48], "field_of_view": 60}
    cut, trained = conversions.frame(picture(100, (270, 480)), 100, layout), picture(60, (48, 48)).astype(float)
    assert np.abs(cut - trained).mean() < 0.3 * np.abs(picture(75, (48, 48)) - trained).mean()
    with pytest.raises(ValueError, match=r"camera\.field_of_view=50"):  # 2 atan(tan 40° × 9 / 16)
        conversions.frame(np.zeros((270, 480, 3), np.uint8), 80, layout)
    # A further camera has a view of its own. These frames have its shape, to within a quarter of a pixel.
    layout |= {"image_size": [48, 85], "down_image": {"field_of_view": 100}}
    cut, trained = conversions.frame(picture(100, (1080, 1920)), 100, layout, "down_image"), picture(100, (48, 85)) / 1
    assert np.abs(cut - trained).mean() < 0.3 * np.abs(picture(80, (48, 85)) - trained).mean()

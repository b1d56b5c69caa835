import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

OPEN_WATER = (0, 6, 0)
CORNERS = np.array([[x, y, z] for x in (-0.15, 0.15) for y in (-0.06, 0.06) for z in (-0.12, 0.12)])


def fly(twin, action, decisions):
    for _ in range(decisions):
        twin.step(action)
    return twin.state[0]


def test_the_scenes_check_value(posed):
    state = fly(posed(OPEN_WATER), (1, 0, 0, 0), 1)
    assert state["velocity"] == approx([0, 0, 0.4022], abs=5e-5)
    assert state["position"] - OPEN_WATER == approx([0, 0, 0.0469], abs=5e-5)
    assert state["sensors"] == approx([0, 0, 0.4022 / 0.2, 0, 0, 0, 0, 0, 0, 5], abs=5e-4)
    assert state["steps"] == 10


@pytest.mark.parametrize(
    ("action", "velocity"), [((1, 0, 0, 0), (1.2, 0, 0)), ((0, 1, 0, 0), (0, 0, -1.2)), ((0, 0, 0.5, 0), (0, 0.6, 0))]
)
def test_top_speeds_are_in_body_axes(posed, action, velocity):
    assert fly(posed(OPEN_WATER, (0, 90, 0)), action, 25)["velocity"] == approx(velocity, abs=1e-3)


def test_full_yaw_turns_right_at_the_top_rate(posed):
    twin = posed(OPEN_WATER)
    assert fly(twin, (0, 0, 0, 1), 5)["sensors"][7] > 20
    assert fly(twin, (0, 0, 0, 1), 25)["sensors"][3:6] == approx([0, 0.976, 0], abs=1e-3)


def test_sensors_read_back_unitys_angles(posed):
    angles = np.random.default_rng(0).uniform([-80, -179, -179], [80, 179, 179], (50, 3))
    twin = posed([OPEN_WATER] * 50, angles, "vehicle.levelling_torque=0")
    twin.step(np.zeros(4))
    assert twin.state["sensors"][:, 6:9] == approx(angles, abs=1e-3)
    assert (np.sign(twin.state["axes"][:, 2, 1]) == -np.sign(angles[:, 0])).all()  # positive pitch is nose down


@pytest.mark.parametrize(("axis", "period"), [(0, 2.1), (2, 2.6)])
def test_the_hull_levels_itself_with_the_scenes_periods(posed, axis, period):
    twin = posed(OPEN_WATER, 5 * np.eye(3)[axis], "scene.decision_steps=1")
    angle = np.array([fly(twin, np.zeros(4), 1)["sensors"][6 + axis] for _ in range(400)])
    crossings = np.flatnonzero(np.diff(np.sign(angle)))
    assert (crossings[2] - crossings[0]) * 0.02 == approx(period, abs=0.06)
    assert abs(angle[-1]) < 0.01


def test_emergence_latches_although_the_hull_falls_back(posed):
    twin = posed((0, 10.9, 0))
    assert not fly(twin, (0, 0, 1, 0), 1)["emerged"]
    assert fly(twin, (0, 0, 1, 0), 1)["emerged"]
    state = fly(twin, np.zeros(4), 5)
    assert state["emerged"]
    assert state["position"][1] < 11


@pytest.mark.parametrize(("start", "rest"), [((0, 8, -26), 7.32), ((0, 1, 0), 0.0)])
def test_the_shelf_and_the_bowl_carry_the_hull(posed, start, rest):
    state = fly(posed(start), (0, 0, -1, 0), 20)
    assert state["position"][1] == approx(rest + 0.06, abs=0.005)
    assert state["touching"]


def test_friction_holds_below_its_limit_and_slows_above_it(posed):
    def speed(surge):
        return fly(posed((-5, 7.38, -26), (0, 90, 0)), (surge, 0, -1, 0), 20)["velocity"][0]

    assert speed(0.5) == approx(0, abs=0.02)
    assert speed(1.0) == approx(1.2 * (1 - 0.6), abs=0.05)


def test_no_corner_gets_through_the_pool(posed):
    random = np.random.default_rng(1)
    starts = random.uniform((-8, 8, -27), (8, 10, -25), (200, 3))
    twin = posed(starts, random.uniform(-180, 180, (200, 3)) * (0, 1, 0))
    wall = np.array(twin.world.scene.pool.wall)
    for step in range(100):
        if step % 25 == 0:
            actions = random.uniform(-1, (1, 1, 0.1, 1), (200, 4))
        twin.step(actions)
        x, y, z = (twin.state["position"][:, None] + CORNERS @ twin.state["axes"]).T
        assert (np.hypot(x, np.abs(z) + 19.05) < np.interp(y, wall[:, 1], wall[:, 0]) + 0.03).all()
        assert (y[np.hypot(x, z) > 24.02] > 7.3).all()
        assert (np.sqrt(x**2 + (y - 41.6) ** 2 + z**2)[np.hypot(x, z) < 23.9] < 41.63).all()
    assert twin.state["collided"].mean() > 0.5


def test_posts_and_plates_are_solid_and_the_opening_is_not(posed):
    twin = posed([(10, 8.8, -24), (11.562, 9.37, -24), (11.562, 8.6, -24)])
    fly(twin, (1, 0, 0, 0), 14)
    assert twin.state["collided"].tolist() == [True, True, False]
    assert twin.state["position"][:2, 2] == approx([-22 - 0.039 - 0.12, -22 - 0.005 - 0.12], abs=0.01)
    assert twin.state["position"][2, 2] > -21.8


def test_the_triggers_agree_with_a_linear_program(posed):
    random = np.random.default_rng(2)
    corner = np.array([12.85, 9.1, -23.5])  # of the target zone
    twin = posed(
        corner + random.uniform(-0.15, 0.2, (150, 3)) * (1, 1, -1),
        random.uniform(-80, 80, (150, 3)),
        "vehicle.levelling_torque=0",
    )
    twin.step(np.zeros(4))
    entered = twin.poses["in_target_zone"][:, 0]
    for state, inside in zip(twin.state, entered, strict=True):
        axes, centre = state["axes"], state["axes"] @ state["position"]
        limits = np.concatenate([CORNERS[-1] + centre, CORNERS[-1] - centre])
        shared = linprog(
            np.zeros(3), np.vstack([axes, -axes]), limits, bounds=[(10.35, 12.85), (5.1, 9.1), (-23.5, -20.5)]
        )
        assert inside == shared.success
    assert 0.2 < entered.mean() < 0.9

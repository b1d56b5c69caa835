"""The vehicle with thrusters, against closed forms and against Fossen's equations in their textbook form."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

from configs.schema import InputError
from envs.world import default_world
from sim.twin import Twin

EXACT = [f"vehicle.{kind}={{acceleration:0,spin:0,angle:0,depth:0}}" for kind in ("noise", "bias")]
RATED = [
    "scene=open",
    "scene.pool.shelf=-100",
    "scene.pool.surface=100",
    "vehicle=bluerov2",
    "vehicle.factors={mass:[1,1],inertia:[1,1],thrust:[1,1],drag:[1,1]}",
    "vehicle={buoyancy:[0,0],lag:[0.1,0.1],delay:[0,0],current:[0,0]}",
    "vehicle.dead_band=[0,0]",
    "vehicle.attitude_error=0",
    *EXACT,
]
ADRIFT = [f"vehicle.autopilot.{loop}={{integral:0,angle:0,rate:0,acceleration:0}}" for loop in ("level", "heading")]
FAR = (60, 8, 60)
# In the textbook's order and frame: surge, sway, heave, roll, pitch, yaw; x forward, y right, z down.
MASS = np.array([13.5 + 6.36, 13.5 + 7.12, 13.5 + 18.68, 0.26 + 0.189, 0.23 + 0.135, 0.37 + 0.222])
LINEAR, QUADRATIC = np.array([13.7, 0, 33, 0, 0.8, 0]), np.array([141, 217, 190, 1.19, 0.47, 1.5])
WEIGHT = 13.5 * 9.81
TO_NED = np.array([[0, 0, 1], [1, 0, 0], [0, -1, 0]])


def fly(twin, action, decisions):
    for _ in range(decisions):
        twin.step(action)
    return twin.state[0]


def textbook(states):
    """Body velocities (N, 6), and rotations (N, 3, 3) from body to world. A mirror reverses spins."""
    linear, angular = (
        np.einsum("nij,nj->ni", states["axes"], states[name]) @ TO_NED.T for name in ("velocity", "angular_velocity")
    )
    return np.hstack([linear, -angular]), TO_NED @ states["axes"].transpose(0, 2, 1) @ TO_NED.T


@pytest.mark.parametrize(
    ("action", "velocity"),
    [
        ((1, 0, 0, 0), (0, 0, 0.7338)),  # the published check: 4 × 30.4 N × cos 45° = 86 N gives 0.73 m/s
        ((0, -1, 0, 0), (-np.sqrt(85.98 / 217), 0, 0)),
        ((0, 0, 1, 0), (0, (np.sqrt(33**2 + 4 * 190 * 121.6) - 33) / 380, 0)),
        ((0.5, 0, 0, 0), (0, 0, (np.sqrt(13.7**2 + 4 * 141 * 42.99) - 13.7) / 282)),
        # Two thrusters saturate, so each axis gets half.
        ((1, 1, 0, 0), (np.sqrt(42.99 / 217), 0, 0.5057)),
    ],
)
def test_terminal_speeds_with_the_hull_level(posed, action, velocity):
    state = fly(posed(FAR, (0, 0, 0), *RATED), action, 50)
    assert state["axes"] @ state["velocity"] == approx(velocity, abs=4e-3)
    assert state["sensors"][[6, 8]] == approx([0, 0], abs=0.05)


def test_a_heavy_vehicle_sinks_at_its_terminal_speed(posed):
    state = fly(posed(FAR, (0, 0, 0), *RATED, "vehicle.buoyancy=[-2,-2]"), np.zeros(4), 60)
    assert state["velocity"] == approx([0, (33 - np.sqrt(33**2 + 4 * 190 * 2)) / 380, 0], abs=1e-5)


def test_yaw_asks_for_a_rate_and_the_heading_holds_without_it(posed):
    twin = posed(FAR, (0, 0, 0), *RATED)
    assert fly(twin, (0, 0, 0, 0.5), 20)["sensors"][3:6] == approx([0, 0.5, 0], abs=1e-3)
    assert fly(twin, np.zeros(4), 40)["sensors"][7] == approx(np.degrees(0.5 * 4), abs=0.5)


@pytest.mark.parametrize(("axis", "inertia"), [(0, MASS[4]), (2, MASS[3])])
def test_the_righting_period(posed, axis, inertia):
    twin = posed(FAR, np.eye(3)[axis], *RATED, *ADRIFT, "scene.decision_steps=1", "vehicle.linear_drag.pitch=0")
    angle = np.array([fly(twin, np.zeros(4), 1)["sensors"][6 + axis] for _ in range(1000)])
    crossings = np.flatnonzero(np.diff(np.sign(angle)))
    period = (crossings[8] - crossings[0]) * 0.02 / 4
    assert period == approx(2 * np.pi * np.sqrt(inertia / (WEIGHT * 0.01)), abs=0.01)


@pytest.mark.parametrize("drag", [0.3, 1.5])
def test_energy_never_rises_without_thrust(posed, drag):
    random, count = np.random.default_rng(0), 200
    changes = "scene.decision_steps=1", f"vehicle.factors.drag=[{drag},{drag}]"
    twin = posed([FAR] * count, random.uniform(-90, 90, (count, 3)), *RATED, *ADRIFT, *changes)
    twin.state["velocity"], twin.state["angular_velocity"] = random.normal(0, [[[0.5]], [[1]]], (2, count, 3))
    energies = []
    for _ in range(1000):
        potential = WEIGHT * 0.01 * (1 - twin.state["axes"][:, 1, 1])
        energies.append(textbook(twin.state)[0] ** 2 @ MASS / 2 + potential)
        twin.step(np.zeros(4))
    assert np.diff(energies, axis=0).max() <= 0
    assert (energies[-1] < 0.1 * energies[0]).all()


def test_a_tumbling_hull_follows_fossens_equations(posed):
    twin = posed(FAR, (20, 50, -30), *RATED, *ADRIFT, "scene.physics_step=0.0002", "scene.decision_steps=1000")
    twin.state["velocity"], twin.state["angular_velocity"] = (0.5, -0.4, 0.7), (1, -2, 0.5)

    def skew(a):
        return np.cross(np.eye(3), a)

    def slope(_, values):
        v, rotation = values[:6], values[6:].reshape(3, 3)
        linear, angular = skew(MASS[:3] * v[:3]), skew(MASS[3:] * v[3:])
        coriolis = np.block([[np.zeros((3, 3)), -linear], [-linear, -angular]])
        righting = np.r_[np.zeros(3), np.cross([0, 0, -0.01], rotation.T @ [0, 0, -WEIGHT])]
        force = righting - coriolis @ v - (LINEAR + QUADRATIC * np.abs(v)) * v
        return np.r_[force / MASS, (rotation @ skew(v[3:])).ravel()]

    def values():
        return np.concatenate([each.ravel() for each in textbook(twin.state)])

    expected = solve_ivp(slope, (0, 1), values(), rtol=1e-9, atol=1e-9).y[:, -1]
    fly(twin, np.zeros(4), 5)
    assert values() == approx(expected, abs=2e-3)


def test_it_drifts_with_the_current_and_moves_relative_to_it(posed):
    still, moving = (posed([FAR] * 8, (0, 30, 0), *RATED, f"vehicle.current=[{c},{c}]") for c in (0, 0.3))
    current = moving.draws()["current"]
    assert np.linalg.norm(current, axis=1) == approx(0.3)
    fly(moving, np.zeros(4), 300)  # sway has only quadratic drag, and so closes the gap as 1 / t
    assert moving.state["velocity"] == approx(current, abs=2e-3)

    for name in ("position", "axes", "angular_velocity"):
        moving.state[name] = still.state[name]
    moving.state["velocity"] = current
    for name in ("throttle", "heading_error", "error_sum", "last_angular_velocity"):
        moving.dynamics.rovs[name] = 0
    for twin in (still, moving):
        fly(twin, (0.7, -0.3, 0.4, 0.5), 10)
    assert moving.state["position"] == approx(still.state["position"] + 2 * current)


def test_thrust_lags_and_actions_are_delayed(posed):
    prompt, late = (posed(FAR, (0, 0, 0), *RATED, f"vehicle.delay=[{n},{n}]") for n in (0, 2))
    fly(prompt, (0, 0, 1, 0), 1)
    assert prompt.dynamics.rovs["throttle"][0, 4:8] == approx(1 - np.exp(-0.2 / 0.1))
    assert fly(late, (0, 0, 1, 0), 2)["position"] == approx(FAR)
    assert fly(late, np.zeros(4), 1)["position"] == approx(prompt.state["position"][0])


@pytest.mark.parametrize(("effort", "usual_tilt"), [(0.5, 15), (1, 40)])
def test_the_inner_loop_holds_every_drawn_vehicle_level(posed, effort, usual_tilt):
    """Full heave leaves little thrust for attitude, and with little drag the Munk moment is large."""
    random, worst = np.random.default_rng(0), 0
    twin = posed([FAR] * 500, (0, 0, 0), *RATED[:4], *EXACT, "vehicle.attitude_error=0", "vehicle.dead_band=[0,0]")
    for _ in range(30):
        action = effort * random.choice([-1.0, 0, 1], (500, 4))
        for _ in range(random.integers(1, 12)):
            twin.step(action)
            worst = np.maximum(worst, np.abs(twin.state["sensors"][:, [6, 8]]).max(1))
    assert np.median(worst) < usual_tilt
    fly(twin, np.zeros(4), 30)
    assert np.abs(twin.state["sensors"][:, [6, 8]]).max() < 0.5


def test_each_episode_draws_its_vehicle_from_the_ranges():
    twin = Twin(default_world("vehicle=bluerov2"), 4000, None)
    twin.reset(None, np.arange(4000))
    rovs = twin.dynamics.rovs
    for drawn, limits in [
        (rovs["weight"] / WEIGHT, (0.8, 1.2)),
        (1 / rovs["inverse_inertia"][:, 1] / MASS[5], (0.8, 1.2)),
        (rovs["strength"][:, :8], (0.8, 1.2)),
        (rovs["quadratic_drag"][:, 2] / 141, (0.2, 1.5)),
        (rovs["lift"] - rovs["weight"], (-2, 2)),
        (-0.02 / np.log(1 - rovs["response"]), (0.05, 0.15)),
        (rovs["delay"], (0, 1)),
        (np.linalg.norm(rovs["current"], axis=1), (0, 0.3)),
    ]:
        span = limits[1] - limits[0]
        assert (drawn.min(), drawn.max()) == approx(limits, abs=0.01 * span)
        assert drawn.mean() == approx(np.mean(limits), abs=0.03 * span)
    assert rovs["current"].mean(0) == approx([0, 0, 0], abs=0.01)


def test_bias_lasts_an_episode_and_noise_a_reading(posed):
    twin, sigma = posed([(60, 8, 60)] * 2000, (0, 0, 0), *RATED[:-2]), np.repeat([0.05, 0.005, 1, 0.02], [3, 3, 3, 1])
    readings = np.array([(twin.step(np.zeros(4)), twin.state["sensors"].copy())[1] for _ in range(50)])
    assert readings.std(0, ddof=1).mean(0) == approx(sigma, rel=0.03)
    assert readings.mean(0).std(0) == approx(sigma, rel=0.06)


def test_the_accelerometer_feels_a_steady_turn(posed):
    state = fly(posed(FAR, (0, 0, 0), *RATED), (0.5, 0, 0, 0.3), 60)
    inwards = state["axes"] @ np.cross(state["angular_velocity"], state["velocity"])
    assert inwards[0] > 0.14
    assert state["sensors"][:3] == approx(inwards, abs=0.01)


def test_the_floor_stops_it(posed):
    state = fly(posed((60, 8, 60), (0, 0, 0), RATED[0], *RATED[3:]), (0, 0, -1, 0), 25)
    assert state["collided"]
    assert state["position"][1] == approx(7.32 + 0.125, abs=0.005)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("mass=-1", "vehicle.mass=-1"),
        ("mass=13500", "vehicle.mass=13500: a hull of this size"),
        ("inertia.yaw=0.6", "vehicle.inertia: no body"),
        ("inertia={roll:260,pitch:230,yaw:370}", "vehicle.inertia: too large"),
        ("centre_of_buoyancy=[0,1,0]", "vehicle.centre_of_buoyancy"),
        ("added_mass.heave=-18", "vehicle.added_mass.heave=-18"),
        ("quadratic_drag.sway=0", "vehicle.quadratic_drag: sway needs"),
        ("thrusters.2.direction=[0,0,0]", "vehicle.thrusters.2.direction"),
        ("thrusters.2.position=[111,0,156]", "vehicle.thrusters: the position of thruster 2"),
        ("thrusters=[{position:[0,0,0],direction:[0,0,1],force:9}]", "vehicle.thrusters.* sway or heave or yaw"),
        ("buoyancy=[0,130]", "vehicle.buoyancy.* 122 N"),
        ("delay=[0.5,1]", "vehicle.delay.0"),
        ("lag=[0.2,0.1]", "vehicle.lag"),
    ],
)
def test_an_impossible_vehicle_is_refused_by_field(change, message):
    with pytest.raises(InputError, match=f"^{message}"):
        default_world("vehicle=bluerov2", f"vehicle.{change}")


def test_the_mixer_scales_vertical_and_horizontal_demands_apart(posed):
    """Surge and sway together saturate two thrusters. Scaled with them, half of full heave would become a quarter."""
    alone, both = (posed(FAR, (0, 0, 0), *RATED, *ADRIFT, "vehicle.lag=[0,0]", "scene.decision_steps=1") for _ in "ab")
    alone.step((0, 0, 0.5, 0))
    both.step((1, 1, 0.5, 0))
    assert alone.dynamics.rovs["throttle"][0, 4:8] == approx(0.5)
    assert both.dynamics.rovs["throttle"][0, 4:8].mean() == approx(0.5)
    assert np.abs(both.dynamics.rovs["throttle"][0, :4]).max() == approx(1)


@pytest.mark.parametrize(("action", "moves"), [(0.09, False), (0.11, True)])
def test_a_command_within_the_dead_band_gives_no_thrust(posed, action, moves):
    state = fly(posed(FAR, (0, 0, 0), *RATED, "vehicle.dead_band=[0.1,0.1]"), (0, 0, action, 0), 10)
    assert (state["position"][1] > FAR[1] + 1e-6) == moves


def test_a_wrong_attitude_estimate_tilts_the_hull_and_leaves_gravity_in_the_acceleration(posed):
    twin = posed([FAR] * 500, (0, 0, 0), *RATED, "vehicle.attitude_error=1")
    fly(twin, np.zeros(4), 30)
    tilt, sensors = twin.state["rotation"][:, ::2], twin.state["sensors"]
    assert tilt.std(0) == approx([1, 1], rel=0.1)
    assert sensors[:, [6, 8]] == approx(0, abs=0.05)  # it holds its estimate level
    # Nose down and at rest, an accelerometer reads backwards; with the right side up, it reads to the right.
    assert sensors[:, [2, 0]] == approx(9.81 * np.sin(np.radians(tilt)) * [-1, 1], abs=0.01)

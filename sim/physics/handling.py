"""How a vehicle answers its actions, in the few numbers that a pilot needs."""

import numpy as np

from sim.kernel import Record
from sim.physics.box import BoxConstants
from sim.sensors.inertial import GRAVITY
from sim.vehicles import FREEDOMS

_VEC = (np.float32, (3,))
# Triples are along the hull's right, up and forward. Forces are in shares of a full action.
HANDLING = np.dtype(
    [
        ("acceleration", *_VEC),  # m/s² that a full action gives
        ("linear_drag", *_VEC),
        ("quadratic_drag", *_VEC),
        ("steady_speed", np.float32),  # m/s above which it may pitch out of control
        ("coupling", np.float32),  # the share of surge that full sway takes away: 1 for vectored thrusters
        ("buoyancy", np.float32),
        ("reaction", np.float32),  # s from a decision to the middle of its force, at worst
        ("yaw_rate", np.float32),  # rad/s that a full yaw action leads to
        ("yaw_lag", np.float32),  # s that this takes, beyond `reaction`
    ]
)
LEAST_DRAG = 0.1  # 1/s that a box is taken to have about its yaw axis
INNER_LOOP_LAG = 0.1  # s
STEADY_SHARE = 0.7  # of the speed at which the Munk moment overcomes the righting moment


def box_handling(box: BoxConstants, decision_interval: float) -> np.ndarray:
    acceleration, yaw_lag = box.max_force * box.inverse_mass[0], 1 / max(box.angular_drag, LEAST_DRAG)
    yaw_rate = box.max_yaw_torque * box.inverse_inertia[1] * yaw_lag
    return np.array(
        [(acceleration, box.drag / acceleration, 0, np.inf, 0, 0, decision_interval / 2, yaw_rate, yaw_lag)], HANDLING
    )


def rov_handling(rovs: np.ndarray, rated: Record, decision_interval: float) -> np.ndarray:
    """Of these ROV records, as they were drawn for their episodes."""
    handling, force = np.empty(len(rovs), HANDLING), rated["most_force"]
    handling["acceleration"] = force * rovs["inverse_mass"]
    handling["linear_drag"] = rovs["linear_drag"][:, :3] / force
    handling["quadratic_drag"] = rovs["quadratic_drag"][:, :3] / force
    handling["steady_speed"] = _steady_speed(rated)
    handling["coupling"] = (np.abs(rated["mixer"][:, :3:2]) @ force[::2]).max() - 1
    handling["buoyancy"] = (rovs["lift"] - rovs["weight"]) / force[1]
    handling["reaction"] = (rated["delay"][1] + 0.5) * decision_interval + rated["lag"][1]
    handling["yaw_rate"], handling["yaw_lag"] = rated["autopilot"]["yaw_rate"], INNER_LOOP_LAG
    return handling


def _steady_speed(rated: Record) -> float:
    """Where no thrusters hold the pitch, only buoyancy does, against a Munk moment that grows with the speed."""
    pitch, heave, surge = map(FREEDOMS.index, ("pitch", "heave", "surge"))
    munk = rated["added_mass"][heave] - rated["added_mass"][surge]
    righting = rated["mass"] * GRAVITY * rated["centre_of_buoyancy"][1]
    if rated["effect"][:, pitch] @ rated["mixer"][:, pitch] > 0.5 or min(munk, righting) <= 0:
        return np.inf
    return STEADY_SHARE * np.sqrt(righting / munk)

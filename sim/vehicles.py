"""The two kinds of vehicle, as settings. The values are in `configs/world/vehicle/`."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationInfo, field_validator, model_validator

from configs.schema import Settings
from sim.quantities import NonNegativeRange, Point, PositiveRange, Range, RangeOf, ShareRange, Size
from sim.sensors.camera import FAULTLESS, CameraFaults, NamedCamera
from sim.sensors.dvl import Dvl
from sim.sensors.inertial import InertialErrors

MAX_THRUSTERS = 16
MAX_DELAY = 7  # decisions
# The six degrees of freedom, in the order of the body frame: along right, up and forward, and about them.
FREEDOMS = ("sway", "heave", "surge", "pitch", "yaw", "roll")
COMMANDED = ("sway", "heave", "surge", "yaw")


class Vehicle(Settings):
    size: Size
    # Beside the front camera, the inertial unit and the depth gauge. Each adds a key to the observation.
    cameras: Annotated[tuple[NamedCamera, ...], Field(max_length=8)] = ()
    sensors: tuple[Dvl, ...] = ()
    camera_faults: CameraFaults = FAULTLESS

    # For a description that leaves these out. They are filled in, and so saved, since a model must keep its own.
    usual: ClassVar[dict[str, Any]] = {"camera_faults": FAULTLESS.model_dump()}

    @model_validator(mode="before")
    @classmethod
    def _has_its_faults(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(faults := values.get("camera_faults", {}), dict):
            return values
        return cls.usual | values | {"camera_faults": cls.usual["camera_faults"] | faults}

    @field_validator("cameras", "sensors")
    @classmethod
    def _have_keys_of_their_own(cls, listed: tuple[NamedCamera | Dvl, ...]) -> tuple[NamedCamera | Dvl, ...]:
        keys = [each.name if isinstance(each, NamedCamera) else each.kind for each in listed]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"{twice[0]} is listed twice")
        return listed


class Box(Vehicle):
    """The Unity scene's vehicle."""

    mass: PositiveFloat
    drag: NonNegativeFloat
    angular_drag: NonNegativeFloat
    max_force: PositiveFloat
    max_yaw_torque: PositiveFloat
    levelling_torque: NonNegativeFloat
    surfaced_gravity: NonNegativeFloat


class Inertia(Settings):
    roll: PositiveFloat
    pitch: PositiveFloat
    yaw: PositiveFloat


class PerFreedom(Settings):
    surge: NonNegativeFloat
    sway: NonNegativeFloat
    heave: NonNegativeFloat
    roll: NonNegativeFloat
    pitch: NonNegativeFloat
    yaw: NonNegativeFloat

    def array(self) -> np.ndarray:
        return np.array([getattr(self, name) for name in FREEDOMS])


class Thruster(Settings):
    position: Point
    direction: Point
    force: PositiveFloat

    @field_validator("direction")
    @classmethod
    def _points_somewhere(cls, direction: Point) -> Point:
        if not any(direction):
            raise ValueError("a direction cannot be zero")
        return direction


class Gains(Settings):
    integral: NonNegativeFloat
    angle: NonNegativeFloat
    rate: NonNegativeFloat
    acceleration: Annotated[float, Field(ge=0, le=2)]


class Autopilot(Settings):
    yaw_rate: PositiveFloat
    level: Gains
    heading: Gains


class Factors(Settings):
    mass: PositiveRange
    inertia: PositiveRange
    thrust: PositiveRange
    drag: NonNegativeRange


class Allocation(NamedTuple):
    """How T thrusters, each commanded from -1 to 1, make forces and torques in the order of FREEDOMS."""

    effect: np.ndarray  # (T, 6) of a full command
    mixer: np.ndarray  # (T, 6) commands for one newton, or newton metre, that disturb nothing else

    @classmethod
    def of(cls, thrusters: tuple[Thruster, ...]) -> Self:
        forces = np.array([np.multiply(t.direction, t.force / np.linalg.norm(t.direction)) for t in thrusters])
        effect = np.hstack([forces, np.cross([t.position for t in thrusters], forces)])
        # Many vehicles cannot pitch or roll at will. Those two give way, so that the four actions stay exact.
        weights = np.array([1.0 if name in COMMANDED else 1e-3 for name in FREEDOMS])
        return cls(effect, np.linalg.pinv((effect * weights).T, rtol=1e-5) * weights)

    @property
    def most_force(self) -> np.ndarray:
        """(3,) along right, up and forward, before any thruster saturates."""
        return 1 / np.abs(self.mixer[:, :3]).max(0)


class Rov(Vehicle):
    """A vehicle with thrusters, after Fossen's six-degree model."""

    mass: PositiveFloat
    inertia: Inertia
    centre_of_buoyancy: Point
    added_mass: PerFreedom
    linear_drag: PerFreedom
    quadratic_drag: PerFreedom
    thrusters: Annotated[tuple[Thruster, ...], Field(min_length=1, max_length=MAX_THRUSTERS)]
    autopilot: Autopilot
    factors: Factors
    buoyancy: Range
    lag: NonNegativeRange
    delay: RangeOf[Annotated[int, Field(ge=0, le=MAX_DELAY)]]
    current: NonNegativeRange
    noise: InertialErrors
    bias: InertialErrors
    dead_band: ShareRange  # a smaller command gives no thrust
    attitude_error: Annotated[float, Field(ge=0, le=10)]  # degrees: the deviation of the autopilot's pitch and roll
    camera_faults: CameraFaults

    usual: ClassVar[dict[str, Any]] = {
        "dead_band": (0, 0.05),
        "attitude_error": 1,
        "camera_faults": {"latency": (0, 0.45), "dropout": (0, 0.35), "rotation": (3, 2, 2), "field_of_view": 0.03},
    }

    # Each check reads the fields above it, which are missing from `info.data` if they were refused themselves.

    @field_validator("mass")
    @classmethod
    def _can_float(cls, mass: float, info: ValidationInfo) -> float:
        if "size" in info.data and mass > (most := 1250 * np.prod(info.data["size"])):
            raise ValueError(f"a hull of this size cannot carry more than {most:.3g} kg under water")
        return mass

    @field_validator("inertia")
    @classmethod
    def _is_a_bodys(cls, inertia: Inertia, info: ValidationInfo) -> Inertia:
        moments = inertia.roll, inertia.pitch, inertia.yaw
        if 2 * max(moments) > sum(moments) * 1.001:
            raise ValueError("no body has one moment of inertia above the sum of the other two")
        if sum(moments) > info.data.get("mass", np.inf) * np.square(info.data.get("size", np.inf)).sum():
            raise ValueError("too large for a body of this mass and size; the unit is kg m²")
        return inertia

    @field_validator("centre_of_buoyancy")
    @classmethod
    def _is_inside(cls, centre: Point, info: ValidationInfo) -> Point:
        if (2 * np.abs(centre) > info.data.get("size", np.inf)).any():
            raise ValueError("it lies outside the hull")
        return centre

    @field_validator("quadratic_drag")
    @classmethod
    def _has_a_top_speed(cls, drag: PerFreedom, info: ValidationInfo) -> PerFreedom:
        if "linear_drag" in info.data and not (total := drag.array() + info.data["linear_drag"].array()).all():
            raise ValueError(f"{FREEDOMS[total.argmin()]} needs some linear or quadratic drag")
        return drag

    @field_validator("thrusters")
    @classmethod
    def _give_the_four_actions(cls, thrusters: tuple[Thruster, ...], info: ValidationInfo) -> tuple[Thruster, ...]:
        for index, thruster in enumerate(thrusters):
            if (np.abs(thruster.position) > info.data.get("size", np.inf)).any():
                raise ValueError(f"the position of thruster {index}, counted from 0, is far outside the hull")
        effect, mixer = Allocation.of(thrusters)
        achieved = dict(zip(FREEDOMS, np.diag(effect.T @ mixer), strict=True))
        if lacking := [name for name in COMMANDED if achieved[name] < 0.99]:
            raise ValueError(f"they cannot give {' or '.join(lacking)} by itself, and the actions need that")
        return thrusters

    @field_validator("buoyancy")
    @classmethod
    def _can_hover(cls, buoyancy: tuple[float, float], info: ValidationInfo) -> tuple[float, float]:
        lift = Allocation.of(info.data["thrusters"]).most_force[1] if "thrusters" in info.data else np.inf
        if np.abs(buoyancy).max() >= lift:
            raise ValueError(f"the thrusters can hold only {lift:.3g} N up or down; give buoyancy less weight")
        return buoyancy

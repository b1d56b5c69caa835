"""The settings of `agents.simulate`. The values are in `configs/agents/simulate.yaml`."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, model_validator

from agents.vehicle.ardusub import Parameters
from agents.vehicle.camera import rtp_address
from configs.schema import ImageSize, Seed, Settings
from envs.frame_size import shaped
from envs.settings import EnvSettings
from sim.vehicles import Rov

PICTURE = 720, 1280


class Faults(Settings):
    """The seconds after arming at which each begins."""

    video_lost: NonNegativeFloat | None
    video_frozen: NonNegativeFloat | None
    video_black: NonNegativeFloat | None
    telemetry_lost: NonNegativeFloat | None
    depth_lost: NonNegativeFloat | None
    attitude_nan: NonNegativeFloat | None
    parameters_lost: NonNegativeFloat | None
    leak: NonNegativeFloat | None
    sinking: NonNegativeFloat | None
    takeover: NonNegativeFloat | None

    def at(self, seconds: float) -> set[str]:
        return {name for name, begins in self if begins is not None and begins <= seconds}


class SimulateSettings(EnvSettings):
    mavlink: str
    video: str
    picture: ImageSize | None
    fps: Annotated[float, Field(ge=5, le=50)]
    firmware: Annotated[str, Field(pattern=r"^\d\.\d{1,2}\.\d{1,2}$")]
    parameters: Parameters
    faults: Faults
    seed: Seed
    model: str | None
    episodes: Annotated[int, Field(ge=1, le=10_000)]
    fly: tuple[str, ...]
    out: Path | None

    @property
    def picture_size(self) -> tuple[int, int]:
        return self.picture or shaped(PICTURE, self.camera.aspect or 1, 16)

    @model_validator(mode="after")
    def _is_like_an_ardusub(self) -> Self:
        rtp_address(self.video)
        if self.backend.name != "twin":
            raise ValueError("agents.simulate needs backend=twin")
        if not isinstance(self.vehicle, Rov):
            raise ValueError("vehicle=box has no autopilot; choose, or train with, one that has thrusters")
        if self.picture and any(side % 2 for side in self.picture):
            raise ValueError("picture: H.264 needs an even height and width")
        if self.out and not self.model:
            raise ValueError("out= is for the score of a model=")
        return self

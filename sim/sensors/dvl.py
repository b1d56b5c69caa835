"""A Doppler velocity log: the hull's velocity over the floor, and its height above it."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from configs.schema import Settings, Share
from sim.kernel import Record, kernel, record
from sim.physics.pool import floor_gap
from sim.quantities import ShareRange
from sim.random import GENERATOR, normal, scrambled, uniform, within
from sim.sensors.fields import Field, Fields
from sim.vectors import axes_of, to_body, vec

# With no lock, the other values are 0.
FIELDS = Fields(
    (
        *(Field(f"velocity_{axis}", "m/s", -100, 100, scale=0.5, clip=5) for axis in ("right", "up", "forward")),
        Field("altitude", "m", 0, 1000, scale=2, clip=5),
        Field("lock", "0 or 1", 0, 1),
    )
)
_VELOCITY, _ALTITUDE, _LOCK = map(FIELDS.column, ("velocity_right", "altitude", "lock"))
_STREAM = np.uint64(0x44564C)


class Dvl(Settings):
    fields: ClassVar[Fields] = FIELDS

    kind: Literal["dvl"]
    noise: NonNegativeFloat = 0.01  # m/s, the standard deviation of each velocity
    scale_error: Share = 0.02  # the most that an episode's velocities are off by
    lost: ShareRange = (0, 0.1)  # the share of an episode's readings that have no lock
    reach: PositiveFloat = 50  # m from the floor

    def read(self, states: np.ndarray, seeds: np.ndarray, pool: Record) -> np.ndarray:
        """(N, fields) float32, which follow from each episode's seed and clock alone."""
        readings, dvl = np.zeros((len(states), len(FIELDS)), np.float32), record(self.model_dump(exclude={"kind"}))
        _read(readings, states, seeds, dvl, pool, np.zeros(1, GENERATOR)[0])
        return readings


@kernel
def _read(
    readings: np.ndarray, states: np.ndarray, seeds: np.ndarray, dvl: Record, pool: Record, drawn: Record
) -> None:
    for i, state in enumerate(states):
        drawn.random = scrambled(seeds[i] ^ _STREAM)
        gain, lost = 1 + uniform(drawn, -dvl.scale_error, dvl.scale_error), within(drawn, dvl.lost)
        drawn.random ^= scrambled(np.uint64(state.steps))
        altitude = max(floor_gap(pool, vec(state.position))[0], 0.0)
        if uniform(drawn, 0.0, 1.0) >= lost and altitude <= dvl.reach:
            for k, speed in enumerate(to_body(axes_of(state.axes), vec(state.velocity))):
                readings[i, _VELOCITY + k] = gain * speed + dvl.noise * normal(drawn)
            readings[i, _ALTITUDE], readings[i, _LOCK] = altitude, 1

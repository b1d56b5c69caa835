"""What each value of a sensor's reading is. The spaces, the policy's scaling and the export's metadata follow."""

import math
from typing import Any, NamedTuple


class Field(NamedTuple):
    name: str
    unit: str
    low: float
    high: float
    # A network reads it as (value - centre) / scale, cut to ±clip; a periodic one, as the sine and cosine of that.
    scale: float = 1.0
    centre: float = 0.0
    clip: float = math.inf
    periodic: bool = False


class Fields(tuple[Field, ...]):
    """The values of one reading, in order."""

    def column(self, name: str) -> int:
        return [field.name for field in self].index(name)

    def read(self, readings: Any, *names: str) -> Any:
        """From an array or tensor whose last axis is the reading: one field, or several along that axis."""
        columns = [self.column(name) for name in names]
        return readings[..., columns if len(names) > 1 else columns[0]]

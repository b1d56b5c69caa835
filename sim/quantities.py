"""The kinds of value that the world's settings hold."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat

from configs.schema import Share


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("a range is [low, high]")
    return pair


def width_over_height(written: Any) -> float:
    """From 1.78, 16:9, 16/9 or 1920x1080."""
    # YAML reads an unquoted 16:9 in base 60, as 969.
    text = f"{written // 60}:{written % 60}" if isinstance(written, int) and written > 60 else str(written)
    if sides := re.fullmatch(r"(\d*\.?\d+)(?: *[:/x×] *(\d*\.?\d+))?", text.strip()):
        width, height = map(float, sides.groups("1"))
        if height and 0.5 <= width / height <= 4:
            return width / height
    raise ValueError("give the picture's width over its height, from 0.5 to 4, such as 16/9 or 1.78")


Name = Annotated[str, Field(pattern=r"^[A-Za-z]\w{0,63}$")]  # it may become part of a key
Aspect = Annotated[float, BeforeValidator(width_over_height)]
Point = tuple[float, float, float]
Size = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
Colour = tuple[Share, Share, Share]
Bound = TypeVar("Bound")
RangeOf = Annotated[tuple[Bound, Bound], AfterValidator(_ordered)]
Range = RangeOf[float]
NonNegativeRange = RangeOf[NonNegativeFloat]
PositiveRange = RangeOf[PositiveFloat]
ShareRange = RangeOf[Share]

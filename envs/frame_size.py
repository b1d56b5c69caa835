"""The size of frames, from the shape of the real camera's picture. They always span its whole width."""

import math

from configs.schema import InputError

IMAGE_SIZE = (96, 96)  # where neither a perception nor the caller has a size
SHAPE_WEIGHT = 2  # losing a share of the view is this many times as bad as missing the pixel count by that share


def shaped(size: tuple[int, int], aspect: float | None, step: int = 1) -> tuple[int, int]:
    """About as many pixels as `size`, in multiples of `step`, as near to `aspect` as can be without being taller."""
    if not aspect:
        return size
    pixels = math.prod(size)
    widest = 2 * max(math.sqrt(pixels * aspect), step * aspect, step)
    sizes = [(_tallest(width, aspect) // step * step, width) for width in range(step, int(widest) + 1, step)]

    def cost(sides: tuple[int, int]) -> float:
        return abs(math.log(math.prod(sides) / pixels)) + SHAPE_WEIGHT * abs(math.log(sides[1] / sides[0] / aspect))

    return min(filter(all, sizes), key=cost)


def check_view(size: tuple[int, int] | None, aspect: float | None, whose: str) -> None:
    """Refuse frames that would show more than the real camera does."""
    if size and aspect and size[0] > _tallest(size[1], aspect):
        raise InputError(
            f"{whose} frames, {size[0]} px high and {size[1]} wide, are taller than what a camera with "
            f"aspect={aspect:.3g} sees; at that width they can be {_tallest(size[1], aspect)} px high"
        )


def _tallest(width: int, aspect: float) -> int:
    """With a little slack, so that 1.78 allows what 16/9 does."""
    return int(width / aspect + 0.25)

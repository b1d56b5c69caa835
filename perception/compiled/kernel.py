"""The one operation that a program is made of, as machine code.

Every layer is a number of passes over one flat bfloat16 memory. For each pixel p, a pass computes 16 or 32 channels:

    memory[targets[p] + channel] = activation(bias[channel] + Σ weights[t, channel] · memory[sources[p] + taps[t]])

Each tap is two neighbouring values, which is what the processor multiplies and adds to a float32 sum at once.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

LANES = 16  # channels in a register, and in a plane of memory
TILE = 12  # pixels at once: with two planes each, their sums fill 24 of the 32 registers

# A range, or a start, in each of the tables; where its `width` planes begin; and its activation's slope below 0.
PASS = np.dtype([("pixels", "i8", 2), ("taps", "i8", 2), ("weights", "i8"), ("bias", "i8"), ("planes", "i8", 2),
                 ("width", "i8"), ("slope", "f4")], align=True)  # fmt: skip
# A frame less its surroundings, which are the mean colours of blocks of so many pixels, interpolated. With no block,
# less a `level`. A `knee` above 0 squashes each difference d to d / (|d| + knee). Both are in grey levels.
IMAGE = np.dtype([("start", "i8"), ("block", "i8", 2), ("level", "f4"), ("knee", "f4")], align=True)


class Tables(NamedTuple):
    """Every offset counts bfloat16 values from the start of the memory."""

    images: np.ndarray  # IMAGE
    passes: np.ndarray  # PASS
    sources: np.ndarray  # int32, for each pixel of each layer, padded to whole tiles
    targets: np.ndarray  # int32, likewise, from the start of a plane
    taps: np.ndarray  # int32
    weights: np.ndarray  # bfloat16 bits, (taps, planes, LANES, 2) for each pass
    bias: np.ndarray  # float32
    exits: np.ndarray  # int32, where each value of the result lies


_SUMS, _PAIRS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_HALVES, _INDEX = ir.VectorType(ir.IntType(16), LANES), ir.IntType(64)


class _Lanes:
    """Writes LLVM's vector instructions. Numba's own vectoriser keeps no tile of sums in registers."""

    def __init__(self, builder: ir.IRBuilder, native: bool) -> None:
        self.builder, self.native = builder, native

    def at(self, pointer: ir.Value, *offsets: ir.Value | int) -> ir.Value:
        for offset in offsets:
            pointer = self.builder.gep(pointer, [_INDEX(offset) if isinstance(offset, int) else offset])
        return pointer

    def load(self, pointer: ir.Value, kind: ir.Type) -> ir.Value:
        return self.builder.load(self.builder.bitcast(pointer, kind.as_pointer()), align=2)

    def splat(self, value: ir.Value) -> ir.Value:
        first = self.builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INDEX(0))
        return self.builder.shuffle_vector(first, first, _PAIRS(None))

    def dot(self, sums: ir.Value, weights: ir.Value, values: ir.Value) -> ir.Value:
        """`sums`, plus the products of both halves of each lane."""
        build = self.builder
        if self.native:
            # As assembly with a side effect, or LLVM would load a whole tile's values first and run out of registers.
            binding.initialize_native_asmparser()
            signature = ir.FunctionType(_SUMS, [_SUMS, _PAIRS, _PAIRS])
            return build.asm(signature, "vdpbf16ps $3, $2, $0", "=v,0,v,v", [sums, weights, values], side_effect=True)
        for half, constant in ((build.and_, -(2**16)), (build.shl, 16)):
            factors = (build.bitcast(half(pairs, _PAIRS([constant] * LANES)), _SUMS) for pairs in (weights, values))
            sums = build.fadd(sums, build.fmul(*factors))
        return sums

    def store(self, pointer: ir.Value, sums: ir.Value, slope: ir.Value) -> None:
        """Apply a leaky ReLU, and round to bfloat16."""
        build = self.builder
        leaked = build.fmul(sums, slope)
        active = build.select(build.fcmp_ordered(">", sums, leaked), sums, leaked)
        if self.native:
            halves = build.asm(ir.FunctionType(_HALVES, [_SUMS]), "vcvtneps2bf16 $1, $0", "=v,v", [active], False)
        else:
            bits = build.add(build.bitcast(active, _PAIRS), _PAIRS([2**15] * LANES))
            halves = build.trunc(build.lshr(bits, _PAIRS([16] * LANES)), _HALVES)
        build.store(halves, build.bitcast(pointer, _HALVES.as_pointer()), align=2)


def _pass_over(planes: int) -> Any:
    """The module's formula for that many planes of channels, callable from numba."""

    def write(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        lanes = _Lanes(builder, "+avx512bf16" in context.codegen().magic_tuple()[2])
        arrays = [
            context.make_array(kind)(context, builder, each)
            for kind, each in zip(signature.args, arguments[:7], strict=False)
        ]
        memory, sources, targets, taps, weights, bias, starts = (array.data for array in arrays)
        pixel_count, tap_count, slope = arrays[1].nitems, arrays[3].nitems, lanes.splat(arguments[7])

        def entry(table: ir.Value, *offsets: ir.Value | int) -> ir.Value:
            return builder.load(lanes.at(table, *offsets))

        sums = [[cgutils.alloca_once(builder, _SUMS) for _ in range(planes)] for _ in range(TILE)]
        biases = [lanes.load(lanes.at(bias, plane * LANES), _SUMS) for plane in range(planes)]
        outputs = [lanes.at(memory, entry(starts, plane)) for plane in range(planes)]
        with cgutils.for_range_slice(builder, _INDEX(0), pixel_count, _INDEX(TILE)) as (first, _):
            pixels = [lanes.at(memory, entry(sources, first, pixel)) for pixel in range(TILE)]
            for pixel, plane in np.ndindex(TILE, planes):
                builder.store(biases[plane], sums[pixel][plane])
            with cgutils.for_range(builder, tap_count) as tap:
                offset = entry(taps, tap.index)
                row = lanes.at(weights, builder.mul(tap.index, _INDEX(2 * LANES * planes)))
                factors = [lanes.load(lanes.at(row, 2 * LANES * plane), _PAIRS) for plane in range(planes)]
                for pixel in range(TILE):
                    values = lanes.splat(lanes.load(lanes.at(pixels[pixel], offset), _PAIRS.element))
                    for factor, total in zip(factors, sums[pixel], strict=True):
                        builder.store(lanes.dot(builder.load(total), factor, values), total)
            for pixel in range(TILE):
                offset = entry(targets, first, pixel)
                for output, total in zip(outputs, sums[pixel], strict=True):
                    lanes.store(lanes.at(output, offset), builder.load(total), slope)

    def typed(
        _: Any, memory: Any, sources: Any, targets: Any, taps: Any, weights: Any, bias: Any, starts: Any, slope: Any
    ) -> Any:
        return types.void(memory, sources, targets, taps, weights, bias, starts, slope), write

    return intrinsic(typed)


_one_plane, _two_planes = _pass_over(1), _pass_over(2)
_part = numba.njit(error_model="numpy", fastmath={"contract"})


@numba.njit(cache=True, nogil=True)
def run(frames: np.ndarray, tables: Tables, memory: np.ndarray, results: np.ndarray) -> None:
    """Run the tables on each frame (height, width × 3), into a row of `results`."""
    for i in range(len(frames)):
        for image in tables.images:
            _enter(frames[i], image, memory[image.start :])
        for each in tables.passes:
            pixels = slice(each.pixels[0], each.pixels[1])
            sources, targets, taps = (
                tables.sources[pixels],
                tables.targets[pixels],
                tables.taps[each.taps[0] : each.taps[1]],
            )
            weights, bias = tables.weights[each.weights :], tables.bias[each.bias :]
            if each.width == 1:
                _one_plane(memory, sources, targets, taps, weights, bias, each.planes, each.slope)
            else:
                _two_planes(memory, sources, targets, taps, weights, bias, each.planes, each.slope)
        bits = results[i].view(np.uint32)
        for k in range(len(bits)):
            bits[k] = np.uint32(memory[np.uint32(tables.exits[k])]) << 16


@_part
def _enter(frame: np.ndarray, image: Any, memory: np.ndarray) -> None:
    """Write the frame as an `IMAGE`, inside a border of one pixel."""
    height, length = frame.shape
    rows, columns, knee = image.block[0], image.block[1], image.knee
    water = _surroundings(frame, rows, columns) if rows else np.full((1, length), image.level, np.float32)
    values = np.empty(length, np.float32)
    for y in range(height):
        above, below, share = _between(y, height, len(water))
        for k in range(length):
            values[k] = np.float32(frame[y, k]) - (water[above, k] + share * (water[below, k] - water[above, k]))
        if knee:
            for k in range(length):
                values[k] /= abs(values[k]) + knee
        start = np.uint64((y + 1) * (length + 6) + 3)
        for k in range(length):
            memory[start + np.uint64(k)] = np.uint32(np.float32(values[k]).view(np.uint32) + 2**15) >> 16


@_part
def _surroundings(frame: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The mean colours of blocks of that many pixels, each row of them stretched to the frame's width."""
    height, length = frame.shape
    lefts, rights, shares = np.empty(length, np.uint32), np.empty(length, np.uint32), np.empty(length, np.float32)
    for x in range(length // 3):
        left, right, share = _between(x, length // 3, length // 3 // columns)
        for colour in range(3):
            k = 3 * x + colour
            lefts[k], rights[k], shares[k] = 3 * columns * left + colour, 3 * columns * right + colour, share
    # The mean of the block that starts at every pixel: wasteful, but in SIMD code.
    sums, means = np.empty(length, np.float32), np.empty(length - 3 * (columns - 1), np.float32)
    stretched, weight = np.empty((height // rows, length), np.float32), np.float32(1 / (rows * columns))
    for block in range(len(stretched)):
        sums[:], means[:] = 0, 0
        for y in range(rows):
            for k in range(length):
                sums[k] += np.float32(frame[np.uint64(block * rows + y), k])
        for x in range(columns):
            for k in range(len(means)):
                means[k] += sums[np.uint64(k + 3 * x)]
        for k in range(length):
            stretched[block, k] = weight * (means[lefts[k]] + shares[k] * (means[rights[k]] - means[lefts[k]]))
    return stretched


@_part
def _between(pixel: int, pixels: int, blocks: int) -> tuple[np.uint32, np.uint32, np.float32]:
    """The two blocks that a pixel lies between, and how far towards the second."""
    at = max((pixel + 0.5) * blocks / pixels - 0.5, 0.0)
    return np.uint32(at), np.uint32(min(int(at) + 1, blocks - 1)), np.float32(at - int(at))

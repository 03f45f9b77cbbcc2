"""The tile gradient on CPU.

XLA's reduction is slow there over any axis but the last, and it adds in long chains, which loses
accuracy. Adding slices vectorises, fuses with whatever makes the cotangent, and can go pairwise.
`plan` chooses the steps and `sum_tiles` carries them out.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import DType, widen
from tfops._core.static import is_static
from tfops._kernels import portable
from tfops._kernels.tiling import Tiling

# XLA copies a producer, be it only the widening to float32, into at most 15 slices of one loop.
# With more, it writes the producer out whole.
_FUSED_SLICES = 15
# Later passes read stored partial sums, so they can be wider, and each pass costs a compilation.
_STORED_SLICES = 32
# Folding this many copies first keeps float32 partial sums below half of a 16-bit cotangent.
_MANY_COPIES = 5
# A loop over fewer adjacent elements than this cannot fill the vector registers for long.
_LONG_ROW = 32
# XLA gives the rows of a large array to a vector library, and sums those of a small one in chains.
_LARGE = 2**16
# That library's chains grow with the row. Past this, float32 drifts beyond the promised error.
_LONGEST_CHAINED_ROW = 256
# After two passes little is left, so float64 costs nothing, and it spares the errors that weigh most.
_PASSES_IN_FLOAT32 = 2

_DOUBLED = {np.dtype(np.float32): np.float64, np.dtype(np.complex64): np.complex128}


class ReduceRows(NamedTuple):
    """Sums all axes from `first` on, which hold adjacent copies of single elements."""

    first: int


class Fold(NamedTuple):
    """Adds `slices` equal slices along `axis`. Copies left over join in when the axis is done."""

    axis: int
    slices: int


class Store(NamedTuple):
    """Ends a pass: the sums so far go to memory."""


Step = ReduceRows | Fold | Store


def plan(tiling: Tiling, dtype: DType) -> tuple[Tiling, list[Step]] | None:
    """The layout to work in and the steps to take, or None where the portable sum must serve."""
    if not is_static(tiling.tiled_shape) or 0 in tiling.tiled_shape:
        return None
    tiling = _lengthen_rows(tiling)
    return tiling, list(_steps(tiling, dtype))


def _lengthen_rows(tiling: Tiling) -> Tiling:
    """Merges short last axes that are not tiled. Other reshapes would get in the way of fusion."""
    shape, multiples = list(tiling.shape), list(tiling.multiples)
    while len(shape) > 1 and multiples[-1] == 1 and shape[-1] < _LONG_ROW:
        shape[-2:], multiples[-1:] = [shape[-2] * shape[-1]], []
    return Tiling(tuple(shape), tuple(multiples))


def _first_row_axis(tiling: Tiling, dtype: DType) -> int | None:
    """The axis from which on `ReduceRows` pays, if there is one."""
    longest = _LONGEST_CHAINED_ROW if dtype in _DOUBLED else math.inf
    for first in range(len(tiling.shape)):
        row = math.prod(tiling.multiples[first:])
        if math.prod(tiling.shape[first:]) == 1 and _LONG_ROW <= row <= longest:
            return first if math.prod(tiling.tiled_shape) >= _LARGE else None
    return None


def _steps(tiling: Tiling, dtype: DType) -> Iterator[Step]:
    copies = list(tiling.multiples)
    width, used = _FUSED_SLICES, 1

    if (first := _first_row_axis(tiling, dtype)) is not None:
        yield ReduceRows(first)
        copies, used = copies[:first], width

    # Outer axes go first, since their slices are the longest stretches of memory.
    for axis in sorted(range(len(copies)), key=lambda axis: copies[axis] < _MANY_COPIES):
        count = copies[axis]
        while count > 1:
            slices = _slices(count, room=width // used, fresh=used == 1)
            if slices > 1:
                yield Fold(axis, slices)
                used = used * slices if count % slices == 0 else width
                count //= slices
            if count > 1:
                yield Store()
                width, used = _STORED_SLICES, 1

    if math.prod(tiling.multiples) > 1:
        yield Store()  # Or else each consumer of the gradient would sum it anew.


def _slices(count: int, room: int, fresh: bool) -> int:
    """How many slices to add, of `count` copies, in a pass that has `room` for so many."""
    if count <= room:
        return count
    if not fresh:
        return max(n for n in range(1, room + 1) if count % n == 0)
    power_of_two = 2 ** int(math.log2(room))
    if count > _FUSED_SLICES**2:
        return power_of_two  # Equal terms then add without error, however many passes follow.
    # Among few copies, those left over would be a good share, and they cost a second read.
    return min(range(min(power_of_two, 8), room + 1), key=lambda n: (count % n, -n))


def sum_tiles(g: Array, *, tiling: Tiling, partitioned: bool) -> Array:
    # Slices along a sharded axis would each need communication.
    chosen = None if partitioned or tiling.spread else plan(tiling, g.dtype)
    with jax.enable_x64(True):
        if chosen is None:
            return portable.sum_tiles(g, tiling=tiling, lift=_double)
        work, steps = chosen
        return _carry_out(steps, g.reshape(work.tiled_shape), work).reshape(tiling.shape)


def _carry_out(steps: list[Step], g: Array, tiling: Tiling) -> Array:
    sums, passes = g, 0
    left_over: list[Array] = []
    for step in steps:
        lift = _double if passes >= _PASSES_IN_FLOAT32 and g.dtype in _DOUBLED else widen
        match step:
            case ReduceRows(first):
                rows = range(first, g.ndim)
                sums = lax.expand_dims(lax.reduce_sum(lift(sums), rows), rows)
            case Fold(axis, slices):
                sums, rest = _fold(sums, axis, slices, tiling.shape[axis], lift)
                left_over += rest
                if sums.shape[axis] == tiling.shape[axis]:
                    sums, left_over = _add_pairwise([*map(lift, left_over), sums]), []
            case Store():
                sums = _store(sums.astype(g.dtype) if sums.shape == tiling.shape else sums)
                passes += 1
    return sums


def _double(x: Array) -> Array:
    """As `widen`, but float32 is lifted too, so that even long chains of additions are accurate."""
    return x.astype(_DOUBLED[x.dtype]) if x.dtype in _DOUBLED else widen(x)


def _fold(
    x: Array, axis: int, slices: int, length: int, lift: Callable[[Array], Array]
) -> tuple[Array, list[Array]]:
    """The sum of `slices` slices of whole copies, and that of any copies left over."""

    def add(start: int, stop: int, step: int) -> Array:
        starts = range(start, stop, step)
        return _add_pairwise([lift(lax.slice_in_dim(x, i, i + step, axis=axis)) for i in starts])

    size = x.shape[axis]
    step = size // length // slices * length
    end = slices * step
    return add(0, end, step), [add(end, size, length)] if end < size else []


def _add_pairwise(terms: Sequence[Array]) -> Array:
    half = len(terms) // 2
    return _add_pairwise(terms[:half]) + _add_pairwise(terms[half:]) if half else terms[0]


def _store(x: Array) -> Array:
    """Keeps XLA from fusing across this point, by means of a loop that never runs.

    A bare `optimization_barrier` would not do: XLA removes it before fusion.
    """
    never = lax.optimization_barrier(np.False_)
    return lax.while_loop(lambda _: never, lax.optimization_barrier, x)

"""The tile gradient on CPU.

XLA's reduction is slow there over any axis but the last, and it adds in long chains, which loses
accuracy. Adding slices vectorises, fuses with whatever makes the cotangent, and can go pairwise.
`plan` chooses a few passes over ever fewer partial sums, to suit the tiling and where the cotangent
comes from, and `sum_tiles` carries them out.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import jax
import numpy as np
from jax import Array, lax

from tfops._core import layout
from tfops._core.dtypes import widen
from tfops._core.fusion import store
from tfops._core.shapes import Shape, is_static
from tfops._kernels import portable
from tfops._kernels.source import Source
from tfops._kernels.tiling import Tiling

# XLA copies a producer, be it only the widening to float32, into at most 15 slices of one loop.
# With more, it writes the producer out whole.
_FUSED_SLICES = 15
# Later passes read stored partial sums, so they can be wider, and each pass costs a compilation.
# This is a power of two so that equal terms add without error.
_STORED_SLICES = 32
# Folding this many copies first keeps float32 partial sums below half of a 16-bit cotangent.
_MANY_COPIES = 5
# A loop over fewer adjacent elements than this cannot fill the vector registers for long.
_LONG_ROW = 32
# From this many elements on, XLA hands a sum over rows to its vector library.
_LARGE = 2**16
# That library adds in chains that grow with the row. Past this, float32 loses too much accuracy.
_LONGEST_CHAINED_ROW = 256
# When it adds whole rows to one another, float32 stays accurate for this many copies.
_MOST_CHAINED_COPIES = 128
# With fewer copies than this in one call, it spends its time on writing the partial sums.
_FEW_CHAINED_COPIES = 32
# The older library adds rows longer than this one at a time, slowly and in a single chain.
_LONGEST_LIBRARY_ROW = 2**14 if jax.__version_info__ < (0, 12, 2) else math.inf
# From rows of this length on, it reads a stored array as fast as a fold does, and compiles sooner.
_MID_SIZED_ROW = 256
# After two passes little is left, so float64 is cheap, and it avoids the largest rounding errors.
_PASSES_IN_FLOAT32 = 2
# Up to this many partial sums are added in float32, which halves what devices must send.
_SHORT_CHAIN = 4

_DOUBLED = {np.dtype(np.float32): np.float64, np.dtype(np.complex64): np.complex128}


class Store(NamedTuple):
    """A pass that only writes the cotangent out, so that the next does not compute it."""


class Reduce(NamedTuple):
    """A pass in which XLA's own reduction sums so many adjacent copies along each axis."""

    counts: Shape
    in_float64: bool = False


class Fold(NamedTuple):
    """A pass that cuts each axis into so many equal slices, and adds the blocks pairwise.

    Copies that are left over wait, and join in when their axis is done.
    """

    slices: Shape


Pass: TypeAlias = Store | Reduce | Fold


def plan(
    tiling: Tiling, dtype: np.dtype, source: Source = Source.STORED
) -> tuple[Tiling, list[Pass]] | None:
    """The layout to work in and the passes to make, or None where the portable sum must serve."""
    if tiling.spread or not is_static(tiling.tiled_shape) or 0 in tiling.tiled_shape:
        return None
    large = math.prod(tiling.tiled_shape) >= _LARGE
    if large and dtype == np.float32 and (passes := _library_passes(tiling, source)):
        return tiling, passes
    tiling = _lengthen_rows(tiling)
    copies = list(tiling.multiples)
    longest = _LONGEST_CHAINED_ROW if dtype in _DOUBLED else math.inf
    if large and tiling.shape[-1] == 1 and _LONG_ROW <= copies[-1] <= longest:
        rows = Reduce((1,) * (len(copies) - 1) + (copies[-1],))
        return tiling, [rows, *_folds([*copies[:-1], 1], _STORED_SLICES, fill_up=False)]
    # Partial sums are wider than a narrow cotangent, so its first pass must shrink it all it can.
    folds = list(_folds(copies, _FUSED_SLICES, fill_up=dtype.itemsize < 4))
    # Over short rows, the index arithmetic of a broadcast keeps a fold from being vectorised.
    slow_to_fuse = source is Source.BROADCAST and _last_run(tiling)[1] < _LONG_ROW
    if large and folds and (slow_to_fuse or source is Source.COSTLY):
        return tiling, [Store(), *folds]
    return tiling, [*folds]


def _last_run(tiling: Tiling) -> tuple[list[int], int]:
    """The last axes whose copies follow one another in memory, and how long each copy is."""
    axes: list[int] = []
    row = 1
    for axis in reversed(range(len(tiling.shape))):
        if axes and tiling.shape[axis] > 1:
            break
        row *= tiling.shape[axis]
        if tiling.multiples[axis] > 1:
            axes.append(axis)
    return axes, row


def _library_passes(tiling: Tiling, source: Source) -> list[Pass]:
    """The passes that hand a float32 sum to XLA's vector library, or none if folds are better.

    The library computes a costly cotangent once for all its sums, and needs no compiling.
    """
    axes, row = _last_run(tiling)
    counts, room = [1] * len(tiling.shape), _MOST_CHAINED_COPIES
    for axis in axes:
        counts[axis] = _largest_divisor(tiling.multiples[axis], room)
        room = room // counts[axis] if counts[axis] == tiling.multiples[axis] else 1
    rest = tuple(count // n for count, n in zip(tiling.multiples, counts, strict=True))
    many, done = math.prod(counts) >= _FEW_CHAINED_COPIES, math.prod(rest) == 1
    if not axes or row > _LONGEST_LIBRARY_ROW:
        return []
    if source is Source.COSTLY and not (many or done):
        return [Reduce(tiling.multiples, in_float64=True)]
    if source is Source.COSTLY or (source is Source.STORED and many and row >= _MID_SIZED_ROW):
        return [Reduce(tuple(counts)), *([] if done else [Reduce(rest, in_float64=True)])]
    return []


def _largest_divisor(count: int, limit: int) -> int:
    return max(n for n in range(1, limit + 1) if count % n == 0)


def _lengthen_rows(tiling: Tiling) -> Tiling:
    """Merges last axes where that is only a reshape. Doing more would get in the way of fusion."""
    shape, copies = list(tiling.shape), list(tiling.multiples)
    while len(shape) > 1 and (shape[-2:] == [1, 1] or (copies[-1] == 1 and shape[-1] < _LONG_ROW)):
        shape[-2:], copies[-2:] = [math.prod(shape[-2:])], [math.prod(copies[-2:])]
    return Tiling(tuple(shape), tuple(copies))


def _folds(copies: list[int], width: int, fill_up: bool) -> Iterator[Fold]:
    """Folds that sum these `copies`, of which the first adds at most `width` slices.

    Each takes whole axes while they fit. With `fill_up`, the first also takes part of the next.
    """
    slices = [1] * len(copies)
    # Outer axes go first, since their slices are the longest stretches of memory.
    for axis in sorted(range(len(copies)), key=lambda axis: copies[axis] < _MANY_COPIES):
        count, uneven = copies[axis], False
        while count > 1:
            room = width // math.prod(slices)
            if count <= room:
                slices[axis] = count
            elif room == width:
                slices[axis] = _best_share(count, width)
            elif fill_up:
                slices[axis] = _largest_divisor(count, room)
            count, rest = divmod(count, slices[axis])
            uneven |= rest > 0
            if count > 1 or uneven:
                yield Fold(tuple(slices))
                slices, width, fill_up = [1] * len(copies), _STORED_SLICES, False
    if math.prod(slices) > 1:
        yield Fold(tuple(slices))


def _best_share(count: int, width: int) -> int:
    """How many slices to cut from `count` copies, when one pass cannot take them all."""
    if count > _FUSED_SLICES**2:
        return width
    # Among few copies, those left over would be a good share, and they cost a second read.
    return min(range(8, width + 1), key=lambda n: (count % n, -n))


def sum_tiles(g: Array, *, tiling: Tiling, devices: int, source: Source = Source.STORED) -> Array:
    """Sums the copies in `g`, which XLA may divide among this many `devices`."""
    chosen = plan(tiling, g.dtype, source) if devices == 1 else None
    with jax.enable_x64(True):
        if chosen is None:
            spread = sum(layout.partitions(tiling.spread, 0), ())
            shards = layout.shard_count(tiling.spread, spread) if tiling.spread else 1
            add_up = partial(_sum_among, devices // shards, shards)
            return portable.sum_tiles(g, tiling=tiling, add_up=add_up)
        work, passes = chosen
        return _run(passes, g.reshape(work.tiled_shape), work.shape, g.dtype).reshape(tiling.shape)


def _sum_among(devices: int, shards: int, g: Array, tiling: Tiling) -> Array:
    """Sums one of the `shards`, which XLA may have divided further among `devices`, on any axis.

    A slice across devices would need communication. So the axis with most copies is cut into as
    many shares as it could have devices, each is folded by itself, and a reduction adds the rest.
    """
    lift = _double if g.dtype in _DOUBLED else widen
    if not (g.ndim and is_static(g.shape)):
        return portable.reduction(lift(g), tiling)
    axis = int(np.argmax(tiling.multiples))
    count, length = tiling.multiples[axis], tiling.shape[axis]
    before, after = g.shape[:axis], g.shape[axis + 1 :]
    shares = math.gcd(count, devices)
    copies = [1] * (axis + 1) + [count // shares] + [1] * len(after)
    if folds := [*_folds(copies, _FUSED_SLICES, fill_up=False)]:
        g = g.reshape(*before, shares, -1, *after)
        g = _run(folds, g, (*before, shares, length, *after), widen(g).dtype)
        g = g.reshape(*before, -1, *after)
    rest = (*tiling.multiples[:axis], shares, *tiling.multiples[axis + 1 :])
    is_short = math.prod(rest) * shards <= _SHORT_CHAIN
    return portable.reduction(g if is_short else lift(g), Tiling(tiling.shape, rest))


def _run(passes: Sequence[Pass], g: Array, shape: Shape, dtype: np.dtype) -> Array:
    """Makes the passes over `g`, down to one copy of this `shape` and `dtype`."""
    sums = store(g) if Store() in passes else g
    waiting: list[Array] = []
    for index, step in enumerate(step for step in passes if not isinstance(step, Store)):
        lift = _double if index >= _PASSES_IN_FLOAT32 and g.dtype in _DOUBLED else widen
        if isinstance(step, Reduce):
            sums = _reduce(_double(sums) if step.in_float64 else lift(sums), step.counts, shape)
        else:
            sums, left_over = _fold(sums, step.slices, shape, lift)
            waiting += left_over
        if waiting and waiting[0].shape == sums.shape:
            sums, waiting = _add_pairwise([*map(lift, waiting), sums]), []
        if sums.shape == shape:
            sums = sums.astype(dtype)
        # The result is stored too, or else each consumer of the gradient would sum it anew.
        # XLA stores that of its library anyway.
        if not (isinstance(step, Reduce) and g.dtype == np.float32):
            sums = store(sums)
    return sums


def _reduce(x: Array, counts: Shape, shape: Shape) -> Array:
    """Carries out a `Reduce`, on whole copies of `shape`."""
    factors = [
        (size, summed)
        for length, count, one in zip(x.shape, counts, shape, strict=True)
        for size, summed in ((length // one // count, False), (count, True), (one, False))
        if size > 1  # The library is not offered a sum over an axis of length 1.
    ]
    grid = x.reshape([size for size, _ in factors])
    total = lax.reduce_sum(grid, [axis for axis, (_, summed) in enumerate(factors) if summed])
    return total.reshape([length // count for length, count in zip(x.shape, counts, strict=True)])


def _double(x: Array) -> Array:
    """As `widen`, but float32 is lifted too, so that even long chains of additions are accurate."""
    return x.astype(_DOUBLED[x.dtype]) if x.dtype in _DOUBLED else widen(x)


def _fold(
    x: Array, slices: Shape, shape: Shape, lift: Callable[[Array], Array]
) -> tuple[Array, list[Array]]:
    """The sum of the blocks, each of whole copies of `shape`, and that of any copies left over."""
    block = [size // one // n * one for size, one, n in zip(x.shape, shape, slices, strict=True)]
    cuts = [range(0, n * step, step) for n, step in zip(slices, block, strict=True)]

    def add(cuts: list[range]) -> Array:
        steps = [cut.step for cut in cuts]
        starts = itertools.product(*cuts)
        return _add_pairwise([lift(lax.slice(x, at, np.add(at, steps).tolist())) for at in starts])

    left_over = [
        add([*cuts[:axis], range(cut.stop, x.shape[axis], shape[axis]), *cuts[axis + 1 :]])
        for axis, cut in enumerate(cuts)
        if cut.stop < x.shape[axis]
    ]
    return add(cuts), left_over


def _add_pairwise(terms: Sequence[Array]) -> Array:
    half = len(terms) // 2
    return lax.add(_add_pairwise(terms[:half]), _add_pairwise(terms[half:])) if half else terms[0]

"""Cuts an array into pieces, keeping what sharding each piece can."""

import collections
import itertools
from typing import Any

import jax
import numpy as np
from jax import Array, lax
from jax.core import Tracer
from jax.sharding import NamedSharding, Sharding

from tfops._arrays.moving import move
from tfops._arrays.slicing import traced_window
from tfops._arrays.strings import storage, stored_like
from tfops._arrays.tensors import Tensor
from tfops._core import layout
from tfops._core.shapes import Dim, Shape

# XLA compiles a program of its own for each piece, at some 20 ms apiece. Past this many pieces, an
# eager split reuses one small program that takes its offsets at run time.
_MANY_PIECES = 32
_PIECES_PER_CALL = 8

MAX_PIECES = 100_000  # Each is an array of its own; far more would exhaust memory before failing.


def check_piece_count(count: Dim, argument: str) -> None:
    if type(count) is not int or not 0 < count <= MAX_PIECES:
        raise ValueError(
            f"{argument} asks for {count} pieces, but their number must be a plain integer from 1 "
            f"to {MAX_PIECES:,}."
        )


def split(x: Array, sizes: Shape, axis: int, target: Sharding | None = None) -> list[Array]:
    """Cuts `x` into pieces of these sizes, which are placed at `target`, or else as `x` is."""
    if target is None:
        target = layout.own_sharding(x)
    else:
        x = jax.device_put(x, target)
    if len(sizes) > _MANY_PIECES and _can_batch(x, axis, target):
        return _split_in_batches(jax.device_put(x), sizes, axis)
    return _split(x, sizes, axis, target)


def unstack(x: Array, axis: int) -> list[Array]:
    sizes = (1,) * x.shape[axis]
    if len(sizes) <= _MANY_PIECES:
        return _unstack(x, axis, layout.own_sharding(x))
    return [lax.squeeze(piece, [axis]) for piece in split(x, sizes, axis)]


@jax.jit(static_argnums=(1, 2), inline=True)
def _unstack(x: Array, axis: int, target: Sharding | None) -> list[Array]:
    return [lax.squeeze(piece, [axis]) for piece in _split(x, (1,) * x.shape[axis], axis, target)]


def window(value: Tensor, starts: tuple[Any, ...], sizes: Shape) -> Any:
    """A slice of the leading axes. A start may be traced: see `traced_window`."""
    x = storage(value)
    sizes += x.shape[len(sizes) :]
    sharding = layout.fitted(layout.layout_of(x, layout.own_sharding(x)), sizes)
    x = _constrain(x, sharding)
    for axis, (start, size) in enumerate(zip(starts, sizes, strict=False)):
        if isinstance(start, Tracer):
            x = traced_window(x, start, size, axis, value.dtype)
        else:
            x = lax.slice_in_dim(x, start, start + size, axis=axis)
    return stored_like(value, _constrain(x, sharding))


_constrain = jax.jit(layout.constrain, static_argnums=1, inline=True)


@jax.jit(static_argnums=(1, 2, 3), inline=True)
def _split(x: Array, sizes: Shape, axis: int, target: Sharding | None) -> list[Array]:
    sharding = layout.layout_of(x, target)
    fits = [layout.fitted(sharding, (*x.shape[:axis], n, *x.shape[axis + 1 :])) for n in sizes]
    if any(fit != layout.fitted(sharding, x.shape) for fit in fits):
        sharding = layout.only_where(sharding, lambda at, _: at != axis)
    pieces = move(lambda x: lax.split(x, sizes, axis), layout.constrain(x, sharding))
    return list(map(layout.constrain, pieces, fits))


def _can_batch(x: Array, axis: int, target: Sharding | None) -> bool:
    if isinstance(x, Tracer) or isinstance(target, NamedSharding):
        return False
    return x.shape[axis] < 2**31  # Offsets are 32-bit.


def _split_in_batches(x: Array, sizes: Shape, axis: int) -> list[Array]:
    """Cuts pieces of one size several at a time, so each size compiles at most two programs."""
    starts = list(itertools.accumulate(sizes, initial=0))
    by_size = collections.defaultdict(list)
    for index, size in enumerate(sizes):
        by_size[size].append(index)
    pieces: dict[int, Array] = {}
    for size, indices in by_size.items():
        while indices:
            batch = [indices.pop() for _ in range(_batch_size(len(indices)))]
            offsets = np.array([starts[index] for index in batch], np.int32)
            pieces.update(zip(batch, _cut(x, offsets, size, axis), strict=True))
    return [pieces[index] for index in range(len(sizes))]


def _batch_size(remaining: int) -> int:
    return _PIECES_PER_CALL if remaining >= _PIECES_PER_CALL else 1


@jax.jit(static_argnums=(2, 3), inline=True)
def _cut(x: Array, offsets: Array, size: int, axis: int) -> list[Array]:
    return [lax.dynamic_slice_in_dim(x, offset, size, axis) for offset in offsets]

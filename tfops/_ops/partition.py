"""Selecting, partitioning and merging by masks, labels or values, which set the result's length."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.convert import convert, convert_indices, convert_list
from tfops._arrays.explicit import laid_out, no_parts, parts_of
from tfops._arrays.moving import move
from tfops._arrays.strings import storage
from tfops._arrays.tensors import ArrayLike, Tensor, TensorLike
from tfops._arrays.validation import check_for_tf, checker, result_size
from tfops._core.dtypes import (
    ALL,
    BOOL,
    INDEX,
    INT32,
    INT64,
    NUMERIC,
    REAL,
    DTypeLike,
    require,
    result_dtype,
    saturated,
    string,
)
from tfops._core.layout import Parts
from tfops._core.public import public
from tfops._core.shapes import Dim, Shape, check_size
from tfops._define.op import op
from tfops._define.samples import Call
from tfops._jax.primitives import INLINE
from tfops._kernels.indices import (
    check_leading,
    check_not_negative,
    check_range,
    length_for,
    merged_axes,
    taken,
    true_positions,
)
from tfops._kernels.pieces import check_piece_count
from tfops._static.arguments import IntLike, IntsLike, fixed, static_count, static_int, static_ints
from tfops._static.constants import eagerly_if_concrete

# Arguments for the ops' samples.
_MASK = np.array([[True, False, True], [False, False, True]])
_LABELS = np.array([1, 0, 1, 2], np.int32)


@public("typing")
class Unique(NamedTuple):
    """The result of `tfops.unique`.

    Attributes:
        y: The distinct elements, in the order in which they first occur.
        idx: For each element of the input, its position in `y`.
    """

    y: Tensor
    idx: Array


def _masked_parts(x: Tensor, mask: Array, axis: int, _: Dim) -> Parts:
    return [*parts_of(x)[:axis], (), *parts_of(x)[axis + mask.ndim :]]


@jax.jit(static_argnums=(2, 3), inline=INLINE)
@laid_out(_masked_parts, always=True)
def _masked(x: Tensor, mask: Array, axis: int, size: Dim) -> Tensor:
    return taken(merged_axes(x, axis, mask.ndim), true_positions(mask.ravel() != 0, size), axis)


@op(
    "array",
    ALL,
    lambda array: [
        (array(2, 3, 2), _MASK.tolist()),
        (array(2, 3), [True, False, True], 1),
        Call(array(2, 3), _MASK, size=4),
    ],
)
def boolean_mask(
    tensor: Tensor,
    mask: ArrayLike,
    axis: IntLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Tensor:
    """Keeps the elements or slices of `tensor` where `mask` is true.

    It is like `tensor[mask]`, but with `size` it also works on a traced `mask`.

    Args:
        tensor: An array of any dtype.
        mask: Booleans, in the shape of one or more consecutive axes of `tensor`. Numbers will do,
            and are true unless 0.
        axis: The first of those axes. None means 0. Static under `jax.jit`.
        name: Opens a `jax.named_scope`.
        size: The number of slices to return, which a traced `mask` needs. Extra slices are dropped,
            and missing ones are zeros. Static under `jax.jit`.

    Returns:
        An array in which one axis, that of the kept slices, replaces the axes of `mask`.

    Examples:
        >>> keep_positive = jax.jit(lambda x: tfops.boolean_mask(x, x > 0, size=3))
        >>> keep_positive(jnp.array([4, -1, 0, 7]))
        Array([4, 7, 0], dtype=int32)
    """
    chosen, axis = convert(mask, "mask"), 0 if axis is None else static_int(axis, "axis")
    require(chosen.dtype, NUMERIC, "mask")
    axis += tensor.ndim * (axis < 0)
    if not chosen.ndim or axis < 0 or tensor.shape[axis : axis + chosen.ndim] != chosen.shape:
        raise ValueError(
            f"mask of shape {chosen.shape} must match one or more axes of shape {tensor.shape}, "
            "starting at axis."
        )
    size = result_size(size, lambda: jnp.count_nonzero(chosen), "mask")
    check_size((*tensor.shape[:axis], size, *tensor.shape[axis + chosen.ndim :]), tensor.dtype)
    return _masked(tensor, chosen, axis, size)


def _labels(partitions: Array, count: int) -> Array:
    """`partitions` as a vector, in which `count` stands for any label that is out of range."""
    labels = saturated(partitions.ravel(), ())
    return jnp.where((labels < 0) | (labels > count), count, labels)


@jax.jit(static_argnums=1, inline=INLINE)
@laid_out(no_parts, always=True)
def _tally(partitions: Array, count: int) -> Array:
    return jnp.zeros(count, np.int32).at[_labels(partitions, count)].add(1, mode="drop")


@jax.jit(static_argnums=2, inline=INLINE)
@laid_out(lambda x, partitions, _: [(), *parts_of(x)[partitions.ndim :]], always=True)
def _partitioned(x: Tensor, partitions: Array, sizes: Shape) -> list[Tensor]:
    rows, tally = merged_axes(x, 0, partitions.ndim), _tally(partitions, len(sizes))
    order = jnp.argsort(_labels(partitions, len(sizes))).astype(np.int32)
    starts, past_the_end = jnp.cumsum(tally) - tally, rows.shape[0]
    order = jnp.append(order, jnp.full(1, past_the_end, np.int32))

    def part(label: int, size: Dim) -> Tensor:
        steps = jnp.arange(size, dtype=np.int32)
        places = jnp.where(steps < tally[label], starts[label] + steps, past_the_end)
        return taken(rows, order[places], 0)

    return [part(label, size) for label, size in enumerate(sizes)]


@op(
    "array",
    ALL,
    lambda array: [
        (array(4, 2), _LABELS.tolist(), 4),
        (array(2, 3), _MASK.astype(int).tolist(), 2),
        Call(array(4, 2), _LABELS, 3, size=2),
    ],
)
def dynamic_partition(
    data: Tensor,
    partitions: ArrayLike,
    num_partitions: IntLike,
    name: str | None = None,
    *,
    size: IntsLike | None = None,
) -> list[Tensor]:
    """Distributes the slices of `data` among `num_partitions` arrays, keeping their order.

    Args:
        data: An array of any dtype.
        partitions: For each slice, the index of the array that it goes to, in the shape of the
            leading axes of `data`. A concrete index that is out of range is refused. A traced one
            cannot be checked, and its slice is dropped.
        num_partitions: The number of arrays, from 1 to 100,000. Static under `jax.jit`.
        name: Opens a `jax.named_scope`.
        size: One length for all the arrays, or a list with one for each, which traced `partitions`
            need. Extra slices are dropped, and missing ones are zeros. Static under `jax.jit`.

    Returns:
        A list of arrays, in each of which one leading axis replaces the axes of `partitions`.

    Examples:
        >>> tfops.dynamic_partition([10, 20, 30], [1, 0, 1], 2)
        [Array([20], dtype=int32), Array([10, 30], dtype=int32)]
    """
    labels = convert_indices(partitions, "partitions")
    count = static_int(num_partitions, "num_partitions")
    check_piece_count(count, "num_partitions")
    check_leading(labels, "partitions", data, "data")
    check_range(labels, (count,), "partitions")
    tally = functools.cache(lambda: eagerly_if_concrete(_tally, labels, count))
    given = fixed(tally(), "partitions") if size is None else size
    sizes = tuple(static_count(each, "size") for each in static_ints(given, "size"))
    if len(sizes) not in (1, count):
        raise ValueError(f"size has {len(sizes)} entries. Give one, or one for each of {count}.")
    for each in set(sizes):
        check_size((each, *data.shape[labels.ndim :]), data.dtype)
    sizes *= count // len(sizes)
    if size is not None and checker.get():
        message = f"the partitions have the lengths {{}}, which size={[*sizes]} would cut short."
        check_for_tf(lambda tally: jnp.all(tally <= jnp.array(sizes)), message, tally())
    return _partitioned(data, labels, sizes)


@jax.jit(static_argnums=2, inline=INLINE)
def _stitched(indices: list[Array], data: list[Tensor], size: Dim) -> Tensor:
    rows = [merged_axes(x, 0, places.ndim) for places, x in zip(indices, data, strict=True)]
    return _last_at_each(size, [saturated(places, ()) for places in indices], rows)


@laid_out(lambda _, __, rows: [(), *parts_of(rows[0])[1:]], always=True)
def _last_at_each(size: Dim, indices: list[Array], rows: list[Tensor]) -> Tensor:
    """For each of `size` positions, the last row whose index names it, or zeros if none does."""
    places = jnp.concatenate([each.ravel() for each in indices])
    order = jnp.arange(count := places.shape[0], dtype=np.int32)
    unnamed = jnp.full(size, -1, np.int32)
    last = unnamed.at[places].max(order, mode="drop", wrap_negative_indices=False)
    return taken(move(lambda *xs: jnp.concatenate(xs), *rows), jnp.where(last < 0, count, last), 0)


@op(
    "array",
    ALL,
    lambda array: [
        ([[2, 0], 1, [[3, 0]]], [array(2, 3), array(3), array(1, 2, 3)]),
        Call([_LABELS], [array(4)], size=4),
    ],
    operands="",
    data="data",
)
def dynamic_stitch(
    indices: Sequence[ArrayLike],
    data: Sequence[TensorLike],
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Tensor:
    """Merges the slices of several arrays into one array, at the rows that `indices` give.

    It can put together what `dynamic_partition` took apart. Where an index repeats, the last slice
    wins. A row that no index names is zeros.

    Args:
        indices: A list with one array of row numbers for each array in `data`, in the shape of that
            array's leading axes. A concrete negative index is refused. A traced one cannot be
            checked, and its slice is dropped.
        data: A list of arrays of one dtype, whose slices all have one shape.
        name: Opens a `jax.named_scope`.
        size: The number of rows, which traced `indices` need. Slices for later rows are dropped.
            None means one more than the greatest index. Static under `jax.jit`.

    Examples:
        >>> tfops.dynamic_stitch([[1], [0, 2]], [[20], [10, 30]])
        Array([10, 20, 30], dtype=int32)
    """
    arrays = convert_list(data, "data")
    if not isinstance(indices, list | tuple) or len(indices) != len(arrays):
        raise ValueError(
            f"indices must be a list with an array for each of the {len(arrays)} in data."
        )
    places = [convert_indices(each, f"indices[{at}]") for at, each in enumerate(indices)]
    for at, (each, x) in enumerate(zip(places, arrays, strict=True)):
        check_leading(each, f"indices[{at}]", x, f"data[{at}]")
        check_not_negative(each, f"indices[{at}]")
    rests = {x.shape[each.ndim :] for each, x in zip(places, arrays, strict=True)}
    if len(rests) > 1:
        raise ValueError(
            f"the slices of data need one shape, but have {' and '.join(map(str, rests))}."
        )
    size = result_size(size, lambda: functools.reduce(lax.max, map(length_for, places)), "indices")
    check_size((size, *rests.pop()), arrays[0].dtype)
    return _stitched(places, arrays, size)


@jax.jit(inline=INLINE)
@laid_out(no_parts, always=True)
def _first_equals(x: Tensor) -> Array:
    """For each element of a vector, the position of the first that equals it.

    A stable sort brings equal elements together, with the earliest of them in front.
    """
    cells = storage(x)
    # A number is one sort key. A string is several, and is sorted by each in turn.
    columns = cells.reshape(x.shape[0], math.prod(cells.shape[1:])).T

    def by_column(order: Array, column: Array) -> tuple[Array, None]:
        return order[jnp.argsort(column[order])], None

    order = jnp.argsort(columns[0]).astype(np.int32)
    if len(columns) > 1:
        order, _ = lax.scan(by_column, order, columns[1:])
    ordered = columns[:, order]
    is_new = jnp.any(ordered != jnp.roll(ordered, 1, 1), 0)
    starts = lax.cummax(jnp.where(is_new, jnp.arange(x.shape[0], dtype=np.int32), 0))
    return jnp.zeros_like(order).at[order].set(order[starts], unique_indices=True)


def _is_first(firsts: Array) -> Array:
    return firsts == jnp.arange(firsts.shape[0], dtype=np.int32)


@jax.jit(static_argnums=(2, 3), inline=INLINE)
@laid_out(no_parts, always=True)
def _distinct(x: Tensor, firsts: Array, size: Dim, dtype: np.dtype) -> tuple[Tensor, Array]:
    is_first = _is_first(firsts)
    places = jnp.cumsum(is_first, dtype=dtype) - 1
    return taken(x, true_positions(is_first, size), 0), places[firsts]


@op(
    "array",
    (*BOOL, *REAL, string),
    lambda array: [
        Call(array(5)[np.array([0, 0, 1, 2, 1, 0])], size=5),
        Call(array(4), INT64, size=4),
        ([3, 1, 3],),
    ],
    differentiable=False,
    dtype_from="out_idx",
)
def unique(
    x: Tensor, out_idx: DTypeLike = INT32, name: str | None = None, *, size: IntLike | None = None
) -> Unique:
    """Finds the distinct elements of the vector `x`, in the order in which they first occur.

    Unlike `jnp.unique`, it does not sort them, and it counts each NaN as distinct. No gradient
    passes through it.

    Args:
        x: A vector of real numbers, booleans or strings.
        out_idx: The dtype of `idx`, int32 or int64.
        name: Opens a `jax.named_scope`.
        size: The length of `y`, which a traced `x` needs. Missing elements are zeros. Extra ones
            are dropped, and `idx` then points past the end of `y`. Static under `jax.jit`.

    Returns:
        A named tuple of `y`, the distinct elements, and `idx`, which gives for each element of `x`
        its position in `y`.

    Examples:
        >>> tfops.unique([7, 2, 7])
        Unique(y=Array([7, 2], dtype=int32), idx=Array([0, 1, 0], dtype=int32))
    """
    if x.ndim != 1:
        raise ValueError(f"x must be a vector, but has shape {x.shape}.")
    dtype, x = result_dtype(out_idx, INDEX, "out_idx"), lax.stop_gradient(x)
    firsts = _first_equals(x)
    size = result_size(size, lambda: _is_first(firsts).sum(), "x")
    check_size((size,), x.dtype)
    return Unique(*_distinct(x, firsts, size, dtype))

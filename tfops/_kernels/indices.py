"""What the ops that read or write by index share."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfops._core.convert import convert_indices, extremes, known, span
from tfops._core.dtypes import as_jax, saturated
from tfops._core.moving import reshaped
from tfops._core.static import Dim, Shape, static_choice
from tfops._core.tensors import ArrayLike, Numbers, Tensor
from tfops._kernels.copies import copied

_POLICIES = ("", "DEFAULT", "ERROR", "IGNORE")


def _span_of_each_coordinate(indices: Array) -> Array:
    return span(indices, tuple(range(indices.ndim - 1)))


def check_range(indices: Numbers, lengths: Shape, argument: str = "indices") -> None:
    """Refuses concrete indices that are out of range.

    A single length bounds every index. Several bound the coordinates along the last axis.
    """
    if 0 in lengths and 0 not in indices.shape:
        raise ValueError(f"{argument} point into an empty axis.")
    values = known(indices, span if len(lengths) == 1 else _span_of_each_coordinate)
    if values is None or not values.size or not lengths:
        return
    least, most = extremes(values)
    if least >= 0 and all(type(length) is not int or most < length for length in lengths):
        return  # The common case, quickly.
    limits = np.array([n if type(n) is int else np.inf for n in lengths])

    def outside(values: np.ndarray) -> np.ndarray:
        return (values < 0) | (values >= (limits[0] if len(limits) == 1 else limits))

    if outside(values).any():
        values = np.asarray(indices)
        place = np.argwhere(outside(values))[0].tolist()
        length = lengths[place[-1] if len(lengths) > 1 else 0]
        raise ValueError(f"{argument}{place or ''} = {values[*place]} is not in [0, {length}).")


def check_leading(indices: Numbers, argument: str, data: Tensor, data_argument: str) -> None:
    if data.shape[: indices.ndim] != indices.shape:
        raise ValueError(
            f"{argument} of shape {indices.shape} must match the leading axes of {data_argument}, "
            f"of shape {data.shape}."
        )


def check_not_negative(counts: Numbers, argument: str) -> None:
    if (values := known(counts, span)) is not None and values.size and values.min() < 0:
        raise ValueError(f"{argument} holds {values.min()}, but each must be 0 or more.")


def length_for(indices: Numbers) -> Array:
    """The least length of an axis that has all these positions."""
    highest = jnp.max(saturated(as_jax(indices), ()), initial=-1)
    return (highest + 1).astype(np.uint32)  # So 2**31 does not wrap, and can be refused.


def ignores_bad_indices(policy: str) -> bool:
    return static_choice(policy, _POLICIES, "bad_indices_policy") == "IGNORE"


def index_depth(indices: Numbers, shape: Shape) -> int:
    if indices.ndim == 0 or indices.shape[-1] > len(shape):
        raise ValueError(
            f"indices has shape {indices.shape}, but its last axis must hold the coordinates of a "
            f"place in shape {shape}."
        )
    return indices.shape[-1]


def at_coordinates(x: Array, indices: Numbers) -> Any:
    """`x[None].at[...]`, at the coordinates that the last axis of `indices` holds.

    Indexing the extra axis keeps the shape of `indices` even when there are no coordinates. The
    result of an update still has that axis, so take its `[0]`.
    """
    return x[None].at[jnp.zeros(indices.shape[:-1], indices.dtype), *jnp.unstack(indices, axis=-1)]


def scatter_indices(value: ArrayLike, updates: Tensor, shape: Shape, check: bool = True) -> Numbers:
    """Converts the indices of a scatter into `shape`. `check` says whether to check their range."""
    indices = convert_indices(value, "indices")
    depth = index_depth(indices, shape)
    if indices.ndim < 2 or updates.shape != indices.shape[:-1] + shape[depth:]:
        raise ValueError(
            f"indices of shape {indices.shape} must be a list of coordinates in shape {shape}, and "
            f"updates of shape {updates.shape} needs a slice of shape {shape[depth:]} for each."
        )
    if check:
        check_range(indices, shape[:depth])
    return indices


def merged_axes(x: Tensor, first: int, count: int) -> Any:
    """`x` with `count` consecutive axes, starting at `first`, merged into one."""
    merged = math.prod(x.shape[first : first + count])
    return reshaped(x, (*x.shape[:first], merged, *x.shape[first + count :]))


def taken(x: Tensor, indices: Array, axis: int) -> Any:
    """The slices of `x` at `indices`, and zeros for an index past the end."""

    def take(x: Array, indices: Array) -> Array:
        if x.shape[axis] == 0:
            return jnp.zeros((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]), x.dtype)
        return jnp.take(x, indices, axis, mode="fill", fill_value=0)

    return copied(take, x, indices)


def true_positions(mask: Array, size: Dim) -> Array:
    """The positions of the first `size` true values of a vector, padded with its length."""
    length = mask.shape[0]
    places = jnp.where(mask, jnp.cumsum(mask, dtype=np.int32) - 1, size)
    return (
        jnp.full(size, length, np.int32)
        .at[places]
        .set(jnp.arange(length, dtype=np.int32), mode="drop")
    )

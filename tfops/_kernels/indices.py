"""What the ops that read or write by index share."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.core import Tracer

from tfops._arrays.convert import convert_indices, extremes, known, span
from tfops._arrays.missing import missing, veiled
from tfops._arrays.moving import reshaped
from tfops._arrays.tensors import ArrayLike, Numbers, Tensor
from tfops._arrays.validation import check_each, check_for_tf
from tfops._core.dtypes import DType, as_jax, saturated
from tfops._core.shapes import Dim, Shape
from tfops._kernels.copying import copied
from tfops._static.arguments import static_choice

_POLICIES = ("", "DEFAULT", "ERROR", "IGNORE")


def _span_of_each_coordinate(indices: Array) -> Array:
    return span(indices, tuple(range(indices.ndim - 1)))


def check_range(indices: Numbers, lengths: Shape, argument: str = "indices") -> bool:
    """Refuses indices that are out of range, and returns whether they were seen to be in it.

    A single length bounds every index. Several bound the coordinates along the last axis.
    """
    if 0 in lengths and 0 not in indices.shape:
        raise ValueError(f"{argument} point into an empty axis.")
    if not lengths:
        return True
    is_fixed = all(type(n) is int for n in lengths)
    values = known(indices, span) if is_fixed else None
    if values is not None and values.size:
        least, most = extremes(values)
        if least >= 0 and most < min(lengths):
            return True  # The common case, quickly.
    # A symbolic length is known only in an exported program, which has no checks.
    most = np.iinfo(indices.dtype).max
    lasts = [min(n - 1, most) if type(n) is int else most for n in lengths]
    last = np.array([max(n, 0) for n in lasts], indices.dtype)

    def is_inside(x: Any) -> Any:
        return (x >= 0) & (x <= (last[0] if len(last) == 1 else last[(None,) * (x.ndim - 1)]))

    if len(lengths) == 1:
        seen = check_each(indices, is_inside, argument, f"{{}} is not in [0, {lengths[0]}).")
    else:
        message, limits = "{} is not in [0, {}).", [min(n + 1, most) for n in lasts]
        seen = check_each(indices, is_inside, argument, message, _span_of_each_coordinate, limits)
    return seen and is_fixed


def check_window(start: Any, size: Dim, length: Dim, argument: str) -> None:
    """For `tfops.tf`: a window from a traced `start` must lie within an axis of this `length`."""
    if isinstance(start, Tracer):
        message = f"{argument} = {{}}, but a window of {size} from there is not in [0, {length})."
        check_for_tf(lambda start: (start >= 0) & (start <= length - size), message, start)


def check_leading(indices: Numbers, argument: str, data: Tensor, data_argument: str) -> None:
    if data.shape[: indices.ndim] != indices.shape:
        raise ValueError(
            f"{argument} of shape {indices.shape} must match the leading axes of {data_argument}, "
            f"of shape {data.shape}."
        )


def check_not_negative(counts: Numbers, argument: str) -> bool:
    return check_each(counts, lambda x: x >= 0, argument, "{}, but each must be 0 or more.")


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


def read(places: Any, dtype: DType, are_in_range: bool = False) -> Array:
    """What is at `places`, which are an `x.at[...]`. Those out of range are missing."""
    if are_in_range:
        return places.get(mode="clip", wrap_negative_indices=False)
    return veiled(places.get(mode="fill", fill_value=missing(dtype), wrap_negative_indices=False))


def true_positions(mask: Array, size: Dim) -> Array:
    """The positions of the first `size` true values of a vector, padded with its length."""
    length = mask.shape[0]
    places = jnp.where(mask, jnp.cumsum(mask, dtype=np.int32) - 1, size)
    return (
        jnp.full(size, length, np.int32)
        .at[places]
        .set(jnp.arange(length, dtype=np.int32), mode="drop")
    )

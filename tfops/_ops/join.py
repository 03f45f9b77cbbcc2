"""Joining arrays, and taking one apart along an axis."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import lax

from tfops._core.convert import Tensor, convert, convert_each
from tfops._core.dtypes import ALL
from tfops._core.op import op
from tfops._core.shape_values import as_dims
from tfops._core.static import IntLike, brief, static_axis, static_int
from tfops._core.strings import move, storage, stored_like
from tfops._kernels import split as kernels
from tfops._ops.split import check_piece_count


def _as_list(values: Tensor) -> Sequence[Tensor]:
    return values if isinstance(values, list | tuple) else [values]


def _convert_parts(values: Sequence[Tensor]) -> list[Tensor]:
    if not values:
        raise ValueError("values is empty. Give at least one array.")
    return convert_each(values, "values")


@op(
    "array",
    ALL,
    lambda array: [([array(2, 3), array(1, 3)], 0), ([array(2, 1), array(2, 2)], -1)],
    operands="",
    on_dims=lambda values, axis, _: np.concatenate([as_dims(x) for x in _as_list(values)], axis),
)
def concat(values: Sequence[Tensor], axis: IntLike, name: str | None = None) -> Tensor:
    """Joins arrays of one dtype along an axis that they already have."""
    parts = _convert_parts(_as_list(values))
    if len(parts) == 1:
        return move(jnp.asarray, parts[0])
    axis = static_axis(axis, parts[0].ndim)
    if len({(x.ndim, *x.shape[:axis], *x.shape[axis + 1 :]) for x in parts}) > 1:
        shapes = brief([x.shape for x in parts])
        raise ValueError(f"values have the shapes {shapes}, which may differ only on axis {axis}.")
    return move(lambda *xs: jnp.concatenate(xs, axis), *parts)


@op(
    "array",
    ALL,
    lambda array: [([array(2, 3), array(2, 3)],), ([array(2), array(2)], -1)],
    operands="",
    on_dims=lambda values, axis, _: np.moveaxis(as_dims(values), 0, axis),
)
def stack(values: Sequence[Tensor], axis: IntLike = 0, name: str | None = None) -> Tensor:
    """Joins arrays of one shape and dtype along a new axis."""
    rows = convert(values, "values")  # Which stacks a list along the first axis.
    axis = static_axis(axis, rows.ndim)
    return move(lambda x: jnp.moveaxis(jnp.asarray(x), 0, axis), rows)


@op(
    "array",
    ALL,
    lambda array: [(array(2, 3),), (array(2, 3), 3, -1)],
    on_dims=lambda value, _, axis, __: np.moveaxis(as_dims(value), axis, 0),
)
def unstack(
    value: Tensor, num: IntLike | None = None, axis: IntLike = 0, name: str | None = None
) -> list[Tensor]:
    """The list of slices along `axis`, each without that axis. `num` checks how many there are."""
    axis = static_axis(axis, value.ndim)
    count = value.shape[axis]
    if num is not None and static_int(num, "num") != count:
        raise ValueError(f"num={num}, but axis {axis} of shape {value.shape} has length {count}.")
    if count == 0:
        return []
    check_piece_count(count, f"axis {axis} of shape {value.shape}")
    pieces = kernels.split(storage(value), (1,) * count, axis)
    return [stored_like(value, lax.squeeze(piece, [axis])) for piece in pieces]

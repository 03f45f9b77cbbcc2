"""Python's basic indexing, for arrays of any dtype and on any mesh."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.explicit import laid_out, parts_of
from tfops._arrays.missing import missing, missing_unless, veiled
from tfops._arrays.moving import move
from tfops._core.dtypes import DType, as_jax, saturated
from tfops._core.layout import Parts
from tfops._core.messages import brief
from tfops._core.shapes import Dim, Shape


class Window:
    """A slice whose start is traced."""

    def __init__(self, length: Dim, step: int) -> None:
        self.length, self.step = length, step


class Index:
    """The static part of an index. It is not a pytree, so `laid_out` hands it over as it is."""

    def __init__(self, parts: Any) -> None:
        self.parts = tuple(parts)
        self.of_axes = [part for part in self.parts if part is not None]


def one_per_axis(parts: Sequence[Any], shape: Shape, too_many: type[Exception]) -> list[Any]:
    """The parts of an index, with slices for the axes left out. `too_many` is an error class."""
    ellipses = [at for at, part in enumerate(parts) if part is Ellipsis]
    missing = len(shape) - sum(part is not None and part is not Ellipsis for part in parts)
    if len(ellipses) > 1:
        raise ValueError(f"the index {brief(parts)} has more than one ellipsis.")
    if missing < 0:
        raise too_many(f"the index {brief(parts)} has more axes than the shape {shape}.")
    at = ellipses[0] if ellipses else len(parts)
    return [*parts[:at], *[slice(None)] * missing, *parts[at + 1 :]]


def traced_window(x: Array, start: Array, size: Dim, axis: int, dtype: DType) -> Array:
    """`size` slices from `start`. Those outside `x` are the missing value of `dtype`.

    XLA would move the whole window to where it fits.
    """
    start = saturated(start, x.shape, least=-(2**31))
    inside = jnp.clip(start, 0, x.shape[axis] - size)
    block = lax.dynamic_slice_in_dim(x, inside, size, axis, allow_negative_indices=False)
    if size == 1:
        return missing_unless(start == inside, block, dtype)
    margins = [(size, size, 0) if each == axis else (0, 0, 0) for each in range(x.ndim)]
    padded = lax.pad(block, np.array(missing(dtype), x.dtype), margins)
    shift = jnp.clip(start - inside, -size, size)
    moved = lax.dynamic_slice_in_dim(padded, size + shift, size, axis, allow_negative_indices=False)
    return veiled(moved)


def _kept_parts(x: Any, index: Index, starts: Any) -> Parts:
    own = iter(parts_of(x))
    pairs = [(part, () if part is None else next(own)) for part in index.parts]
    return [kept for part, kept in pairs if part is None or isinstance(part, slice | Window)]


@laid_out(_kept_parts)
def sliced(value: Any, index: Index, starts: dict[int, Any]) -> Any:
    """`value[index]`. `starts` has, by axis, a traced position or the start of a `Window`.

    These count from the front, so a negative one is out of range.
    """

    def take(x: Array) -> Array:
        x = as_jax(x)
        for axis, start in starts.items():
            length = getattr(index.of_axes[axis], "length", 1)
            x = traced_window(x, start, length, axis, value.dtype)
        return x[tuple(slice(None, None, p.step) if type(p) is Window else p for p in index.parts)]

    return move(take, value)

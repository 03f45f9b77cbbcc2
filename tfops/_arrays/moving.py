"""Moves the elements of an array of any dtype, strings and random keys included."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from tfops._arrays.explicit import laid_out, parts_of
from tfops._arrays.strings import StringArray, move_strings, storage, stored_like
from tfops._core.dtypes import PACKED, as_jax, is_key, widen
from tfops._core.layout import Parts
from tfops._core.shapes import Shape, check_size
from tfops._jax.primitives import INLINE


def move(function: Callable[..., Any], *values: Any) -> Any:
    """Applies a function that only moves elements, or makes zeros, to arrays of one dtype."""
    if isinstance(values[0], StringArray):
        return move_strings(function, *values)
    if is_key(values[0]):
        moved = jax.vmap(function, -1, -1)(*map(storage, values))
        return jax.tree.map(lambda words: stored_like(values[0], words), moved)
    dtype = values[0].dtype
    if dtype not in PACKED:
        return function(*values)
    # XLA for JAX 0.10 aborts on joining arrays whose elements share bytes.
    return jax.tree.map(lambda x: x.astype(dtype), function(*map(widen, values)))


def reshaped(x: Any, shape: Shape) -> Any:
    """Reshapes an array of any dtype, on any mesh."""
    return move(as_jax, x) if x.shape == shape else _reshaped(x, shape)


def _parts_after_reshape(x: Any, shape: Shape) -> Parts:
    """An axis is divided as the old one with as many elements before it. Then no data travels."""
    starts = [math.prod(x.shape[:axis]) for axis in range(x.ndim)]
    parts = {start: part for start, part in zip(starts, parts_of(x), strict=True) if part}
    return [parts.get(math.prod(shape[:axis]), ()) for axis in range(len(shape))]


@jax.jit(static_argnums=1, inline=INLINE)
@laid_out(_parts_after_reshape)
def _reshaped(x: Any, shape: Shape) -> Any:
    check_size(shape, x.dtype)
    return move(lambda x: jnp.reshape(x, shape), x)

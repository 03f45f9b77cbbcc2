"""What all reductions share: their axes, `keepdims`, and arithmetic in 32 bits or more."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind, widen
from tfops._core.static import Axes, IntsLike, static_axes
from tfops._core.tensors import Numbers
from tfops._core.unstable import INLINE
from tfops._kernels.arithmetic import EXTREMES_LOSE_NAN, quotient
from tfops._kernels.elementwise import aligned


def reduce(
    function: Callable[..., Array], *arrays: Numbers, axis: IntsLike | None, keepdims: bool
) -> Array:
    """Applies `function(*arrays, axes)` to the arrays, broadcast to one shape.

    Narrow floats go in as float32, and a float32 result is rounded back once. `function` is a key
    of jit's cache, so it must be defined once, and not anew for each call.
    """
    axes = static_axes(axis, max(x.ndim for x in arrays))
    return _reduce(function, axes, keepdims, *arrays)


# One cached call is quicker to trace and to dispatch than the steps in it.
@jax.jit(static_argnums=(0, 1, 2), inline=INLINE)
def _reduce(function: Callable[..., Array], axes: Axes, keepdims: bool, *arrays: Array) -> Array:
    wide = jnp.broadcast_arrays(*aligned(*map(widen, arrays)))
    result = function(*wide, axes)
    if result.dtype == wide[0].dtype:
        result = result.astype(arrays[0].dtype)
    return lax.expand_dims(result, axes) if keepdims else result


def mean(x: Array, axes: Axes) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_kind(x.dtype, np.integer):
        return quotient(lax.reduce_sum(x, axes), jnp.asarray(count, x.dtype))
    with jax.enable_x64(True):  # As in TensorFlow, the sum does not overflow where the mean fits.
        total = jnp.sum(x, axes)
        return lax.div(total, jnp.asarray(jax.core.max_dim(count, 1), total.dtype)).astype(x.dtype)


def largest(x: Array, axes: Axes) -> Array:
    return _keeping_nan(lax.reduce_max(x, axes), x, axes)


def smallest(x: Array, axes: Axes) -> Array:
    return _keeping_nan(lax.reduce_min(x, axes), x, axes)


def _keeping_nan(extremes: Array, x: Array, axes: Axes) -> Array:
    """Puts back the NaN that older versions of XLA lose from the extremes of a large array."""
    # This cannot be left out for a small `x`, which under vmap may be part of a large one.
    if not (EXTREMES_LOSE_NAN and is_kind(x.dtype, np.floating)):
        return extremes
    # A sum of magnitudes is NaN only if one of them is, and is quicker than `isnan(x).any()`.
    has_nan = jnp.isnan(lax.reduce_sum(lax.abs(lax.stop_gradient(x)), axes))
    return extremes * jnp.where(has_nan, np.array(np.nan, x.dtype), 1)

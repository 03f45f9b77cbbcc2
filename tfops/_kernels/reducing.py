"""What all reductions share: their axes, `keepdims`, and arithmetic in 32 bits or more."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.tensors import Numbers
from tfops._core.dtypes import is_kind, widen
from tfops._core.shapes import Axes
from tfops._jax.primitives import INLINE
from tfops._kernels.arithmetic import EXTREMES_LOSE_NAN, quotient, reciprocal, root, rounded
from tfops._kernels.elementwise import aligned
from tfops._static.arguments import IntsLike, static_axes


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


def in_units(x: Array, axes: Axes) -> tuple[Array, Array]:
    """`x / unit`, whose squares can be summed along `axes` within range, and `unit` without them.

    The unit is a power of two, so nothing is rounded. It is 1 unless the values are extreme.
    """
    factor, unit = _unit(lax.stop_gradient(x), axes)
    return times(x, factor), unit


# It stays a call, since its steps would be most of the equations in a model that normalises.
@jax.jit(static_argnums=1)
def _unit(x: Array, axes: Axes) -> tuple[Array, Array]:
    """The reciprocal of the unit, which keeps the `axes`, and the unit."""
    sizes = lax.abs(x)
    peak, info = sizes.max(axes, initial=0), jnp.finfo(sizes.dtype)
    edge, far = 2.0 ** (info.maxexp // 3), 2.0 ** (2 * info.maxexp // 3)
    power = lax.reduce_precision(jnp.clip(peak, 1 / far, far), info.nexp, 0)
    unit = jnp.where((peak > edge) | ((peak < 1 / edge) & (peak > 0)), power, 1)
    return lax.expand_dims(reciprocal(unit), axes), unit


def times(x: Array, factor: Array) -> Array:
    """`x` by a real factor. A complex product would make NaN of an infinity."""
    if is_kind(x.dtype, np.complexfloating):
        return lax.complex(x.real * factor, x.imag * factor)
    return x * factor


def to_be_squared(x: Array, axes: Axes) -> tuple[Array, Array]:
    """`in_units`, where XLA would otherwise square a constant before it is scaled."""
    x, unit = in_units(x, axes)
    return rounded(x), unit


def euclidean_norm(x: Array, axes: Axes) -> Array:
    x, unit = to_be_squared(x, axes)
    return times(root(lax.reduce_sum(x * jnp.conj(x), axes)), unit)


def safe_mean(x: Array, axes: Axes) -> Array:
    """`mean`, which is finite even if the sum is not."""
    if is_kind(x.dtype, np.integer):
        return mean(x, axes)
    x, unit = in_units(x, axes)
    return times(mean(x, axes), unit)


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

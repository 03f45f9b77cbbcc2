"""Elementwise arithmetic with TensorFlow's values and derivatives, where JAX's or XLA's differ.

Operands must be scalars or have one rank, as `elementwise.aligned` makes them.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

from tfops._arrays.tensors import Numbers
from tfops._core.dtypes import FLOAT32, FLOAT64, as_jax, is_kind, narrowed
from tfops._kernels.division import divide
from tfops._kernels.scale import scale

# XLA hands a large reduction, and the arithmetic beside it, to a vector library. Before jax 0.12.2,
# that library's maximum and minimum ignore a NaN, where they should return it.
EXTREMES_LOSE_NAN = jax.__version_info__ < (0, 12, 2)


def with_derivative(
    function: Callable[..., Array], *terms: Callable[..., Array]
) -> Callable[..., Array]:
    """`function`, with a derivative that is the sum of one term for each operand.

    `terms[i](change, result, *operands)` is the change in the result for a `change` in operand i.
    An operand that does not change adds no term, so its slope does no harm if it is not finite.
    """
    wrapped = jax.custom_jvp(function)

    def jvp(operands: Any, changes: Any) -> tuple[Array, Array]:
        result = wrapped(*operands)
        parts = [
            term(change, result, *operands)
            for term, change in zip(terms, changes, strict=True)
            if not isinstance(change, SymbolicZero)
        ]
        return result, functools.reduce(lax.add, parts)

    wrapped.defjvp(jvp, symbolic_zeros=True)
    return wrapped


def with_slope(
    function: Callable[[Array], Array], slope: Callable[[Array], Array]
) -> Callable[..., Array]:
    """A function of one array, with the given derivative."""
    return with_derivative(function, lambda change, _, x: change * slope(x).astype(x.dtype))


_real_abs = with_slope(lax.abs, lax.sign)


def magnitude(x: Numbers) -> Array:
    """The absolute value. Its slope at 0 is 0, where that of `lax.abs` is 1."""
    return _real_abs(x) if is_kind(x.dtype, np.floating) else lax.abs(x)


def _extreme(choose: Callable[..., Array], is_first: Callable[..., Array]) -> Callable[..., Array]:
    """`choose`, with all of a tie's gradient going to `x`, where JAX would share it."""

    def keeping_nan(x: Array, y: Array) -> Array:
        if EXTREMES_LOSE_NAN and is_kind(x.dtype, np.floating):
            return jnp.where(is_first(x, y) | jnp.isnan(x), x, y)
        return choose(x, y)

    return with_derivative(
        keeping_nan,
        lambda change, _, x, y: jnp.where(is_first(x, y), change, 0),
        lambda change, _, x, y: jnp.where(is_first(x, y), 0, change),
    )


larger, smaller = _extreme(lax.max, lax.ge), _extreme(lax.min, lax.le)


def _divide(x: Array, y: Array) -> Array:
    """`x / y`, correctly rounded.

    XLA would multiply by the reciprocal of a scalar `y`, so that 41 / 41 came out below 1, and turn
    `(a / b) / y` into `a / (b * y)`, which can overflow. Swapping the operands where `x` is NaN
    changes no result, but hides both patterns. The barrier does so even for a constant `x`.
    """
    swap = jnp.isnan(x) | lax.optimization_barrier(np.False_)
    return divide(jnp.where(swap, y, x), jnp.where(swap, x, y))


# JAX's derivative in `y` computes `y ** -2`, which can overflow where the derivative would fit.
quotient: Callable[..., Array] = with_derivative(
    _divide,
    lambda change, _, x, y: change / y,
    lambda change, result, x, y: change * -quotient(result, y),
)

reciprocal = with_derivative(
    lambda x: divide(lax.full_like(x, 1), x), lambda change, y, _: scale(scale(change, -y), y)
)
sqrt = with_derivative(lax.sqrt, lambda change, y, _: scale(change, reciprocal(y) * 0.5))
rsqrt = with_derivative(
    lax.rsqrt, lambda change, y, x: scale(scale(change, y), reciprocal(x) * -0.5)
)


def root(x: Array, order: float = 2) -> Array:
    """`x ** (1 / order)`, with a slope of 0 at 0, so that a norm's gradient there is not NaN."""
    safe = jnp.where(x == 0, 1, x)
    return jnp.where(x == 0, 0, lax.sqrt(safe) if order == 2 else safe ** (1 / order))


def rounded(x: Array) -> Array:
    """Makes XLA round `x` here. It would otherwise carry extra bits into the next operation."""
    if x.dtype == jnp.bfloat16:  # XLA computes bfloat16 in float32.
        x = lax.reduce_precision(x, exponent_bits=8, mantissa_bits=7)
    # This changes no value, but it keeps a product from fusing with the sum that follows.
    return jnp.where(jnp.isnan(x), np.array(np.nan, x.dtype), x)


def halving(low: Array, high: Array) -> Array:
    """A factor for both bounds that keeps `high - low` finite: a half where it overflows, or 1.

    Being a power of two, it can be divided out again without rounding.
    """
    return jnp.where(jnp.isinf(high - low), 0.5, 1).astype(low.dtype)


def as_quotient_dtype(x: Numbers) -> Array:
    """Integers as the floats that TensorFlow divides them in."""
    if not is_kind(x.dtype, np.integer):
        return as_jax(x)
    return as_jax(x, FLOAT32 if x.dtype.itemsize <= 2 else narrowed(FLOAT64))

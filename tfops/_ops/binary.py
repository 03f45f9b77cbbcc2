"""Elementwise functions of two arrays, which broadcast and have one dtype."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

from tfops._core.convert import Tensor, known
from tfops._core.dtypes import (
    FLOAT,
    INDEX,
    INEXACT,
    NUMBER,
    REAL,
    SIGNED,
    WIDE_FLOAT,
    DType,
    is_kind,
    narrowed,
)
from tfops._core.op import op
from tfops._core.registry import Function
from tfops._core.shape_values import as_dims
from tfops._core.static import brief

# TensorFlow has one op where nd4j has three: for two shapes, for one shape, and for a scalar.
_FAMILIES = ("broadcast", "pairwise", "scalar")


def binary(
    dtypes: Sequence[DType],
    x_low: float = -3,
    y_low: float = -3,
    on_dims: Callable[[Any, Any], Any] | None = None,
    operands: str = "x y",
    **options: Any,
) -> Callable[[Function], Function]:
    """An op whose samples start from `x_low` and `y_low`. `on_dims` takes a pair of dimensions."""

    def each_pair(x: Any, y: Any, _: Any) -> Any:
        assert on_dims is not None
        return np.frompyfunc(on_dims, 2, 1)(as_dims(x), as_dims(y))

    return op(
        _FAMILIES,
        dtypes,
        lambda array: [(array(2, 1, low=x_low), array(3, low=y_low))],
        operands=operands,
        on_dims=on_dims and each_pair,
        **options,
    )


def _is_integer(x: Tensor) -> bool:
    return is_kind(x.dtype, np.integer)


def _check_divisor(y: Tensor) -> None:
    if _is_integer(y) and (values := known(y)) is not None and not values.all():
        raise ValueError(f"y={brief(values.tolist())} holds a zero, and integers have no infinity.")


def as_quotient_dtype(x: Tensor) -> Array:
    """Integers as the floats that TensorFlow divides them in."""
    if not _is_integer(x):
        return jnp.asarray(x)
    return jnp.astype(x, np.float32 if x.dtype.itemsize <= 2 else narrowed(np.dtype(np.float64)))


def _first_on_ties(choose: Callable[..., Array], is_first: Callable[..., Array]) -> Any:
    """`choose`, with all of a tie's gradient going to `x`, where JAX would share it."""
    function: Any = jax.custom_jvp(choose)
    function.defjvp(lambda pair, tangents: (function(*pair), jnp.where(is_first(*pair), *tangents)))
    return function


larger = _first_on_ties(lambda x, y: jnp.maximum(x, y), jnp.greater_equal)
smaller = _first_on_ties(lambda x, y: jnp.minimum(x, y), jnp.less_equal)


@jax.custom_jvp
def _real_power(x: Array, y: Array) -> Array:
    return jnp.power(x, y)


def _real_power_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    """As JAX's rule, but a base that is not positive gives the exponent 0 in place of NaN."""
    (x, y), (dx, dy) = primals, tangents
    result = _real_power(x, y)
    tangent = jnp.zeros_like(result)
    if not isinstance(dx, SymbolicZero):
        tangent += dx * jnp.where(y == 0, 0, y * _real_power(x, jnp.where(y == 0, 1, y - 1)))
    if not isinstance(dy, SymbolicZero):
        tangent += dy * jnp.where(x > 0, result * jnp.log(jnp.where(x > 0, x, 1)), 0)
    return result, tangent


_real_power.defjvp(_real_power_jvp, symbolic_zeros=True)


@jax.jit(inline=True)
def _integer_power(x: Array, y: Array) -> Array:
    """By repeated squaring. `jnp.power` reads only the lowest six bits of `y`."""

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        result, base, bits = state
        return jnp.where(bits & 1, result * base, result), base * base, bits >> 1

    base, bits = jnp.broadcast_arrays(x, y)
    return lax.fori_loop(0, 8 * y.dtype.itemsize - 1, step, (jnp.ones_like(base), base, bits))[0]


@binary(NUMBER, on_dims=operator.add)
def add(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x + y`."""
    return jnp.add(x, y)


@binary(NUMBER, on_dims=operator.sub)
def subtract(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x - y`."""
    return jnp.subtract(x, y)


@binary(NUMBER, on_dims=operator.mul)
def multiply(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x * y`."""
    return jnp.multiply(x, y)


@op("scalar", NUMBER, lambda array: [(array(), array(2, 3))], operands="x scalar")
def scalar_mul(scalar: Tensor, x: Tensor, name: str | None = None) -> Array:
    """`scalar * x`."""
    if scalar.ndim:
        raise ValueError(f"scalar has shape {scalar.shape}. For two arrays, use tfops.multiply.")
    return jnp.multiply(scalar, x)


@binary(NUMBER, y_low=1)
def divide(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x / y`. Integers of up to 16 bits give float32, and wider ones float64."""
    return as_quotient_dtype(x) / as_quotient_dtype(y)


@binary(NUMBER, namespace="math")
def divide_no_nan(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x / y`, but 0 where `y` is 0."""
    x, y = as_quotient_dtype(x), as_quotient_dtype(y)
    return jnp.where(y == 0, 0, x / jnp.where(y == 0, 1, y))


@binary(REAL, y_low=1, on_dims=operator.floordiv, namespace="math", differentiable=False)
def floordiv(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x / y`, rounded down. A traced integer zero in `y` cannot be refused."""
    _check_divisor(y)
    return jnp.floor_divide(x, y) if _is_integer(x) else jnp.floor(jnp.divide(x, y))


@binary(REAL, y_low=1, on_dims=operator.mod, namespace="math")
def floormod(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """The remainder, with the sign of `y`. A traced integer zero in `y` cannot be refused."""
    _check_divisor(y)
    return jnp.mod(x, y)


@binary(REAL, y_low=1, differentiable=False)
def truncatediv(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x / y`, rounded towards zero. A traced integer zero in `y` cannot be refused."""
    _check_divisor(y)
    quotient = lax.div(*jnp.broadcast_arrays(x, y))
    return quotient if _is_integer(x) else jnp.trunc(quotient)


@binary(INDEX + WIDE_FLOAT, y_low=1, differentiable=False)
def truncatemod(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """The remainder, with the sign of `x`. A traced integer zero in `y` cannot be refused."""
    _check_divisor(y)
    return jnp.fmod(x, y)


@binary(SIGNED + INEXACT, x_low=0.5, y_low=0, on_dims=operator.pow)
def pow(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`x ** y`. An integer power must not be negative; a traced one cannot be refused."""
    if not _is_integer(x):
        return _real_power(x, y) if is_kind(x.dtype, np.floating) else jnp.power(x, y)
    if (powers := known(y)) is not None and (powers < 0).any():
        raise ValueError(f"y={brief(powers.tolist())} holds a negative power. Cast to a float.")
    return _integer_power(x, y)


@binary(REAL, on_dims=jax.core.min_dim)
def minimum(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """The smaller of `x` and `y`. On a tie, the whole gradient goes to `x`."""
    return smaller(x, y)


@binary(REAL, on_dims=jax.core.max_dim)
def maximum(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """The larger of `x` and `y`. On a tie, the whole gradient goes to `x`."""
    return larger(x, y)


@op(
    "transform_same",
    REAL,
    lambda array: [(array(2, 3), array(low=-2, high=0), array(3, low=1, high=2))],
    operands="t clip_value_min clip_value_max",
)
def clip_by_value(
    t: Tensor, clip_value_min: Tensor, clip_value_max: Tensor, name: str | None = None
) -> Array:
    """Limits `t` to a range. At a bound the gradient is 1, where that of `jnp.clip` is a half."""
    result = larger(smaller(t, clip_value_max), clip_value_min)
    if result.shape != t.shape:
        raise ValueError(f"the bounds would broadcast t of shape {t.shape} to {result.shape}.")
    return result


@binary(INDEX + INEXACT, namespace="math")
def squared_difference(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """`conj(x - y) * (x - y)`."""
    difference = jnp.subtract(x, y)
    return jnp.conj(difference) * difference


@binary(FLOAT, operands="y x")
def atan2(y: Tensor, x: Tensor, name: str | None = None) -> Array:
    """The angle of the point `(x, y)`, from -pi to pi."""
    return jnp.arctan2(y, x)


@binary(WIDE_FLOAT, x_low=0.5, y_low=0.5, operands="a x", namespace="math")
def igamma(a: Tensor, x: Tensor, name: str | None = None) -> Array:
    """The lower regularised incomplete gamma function."""
    return lax.igamma(*jnp.broadcast_arrays(a, x))


@binary(WIDE_FLOAT, x_low=0.5, y_low=0.5, operands="a x", namespace="math")
def igammac(a: Tensor, x: Tensor, name: str | None = None) -> Array:
    """The upper regularised incomplete gamma function."""
    return lax.igammac(*jnp.broadcast_arrays(a, x))

"""Elementwise functions of one array."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.convert import Tensor
from tfops._core.dtypes import (
    BOOL,
    FLOAT,
    INEXACT,
    NUMBER,
    REAL,
    SIGNED,
    WIDE_FLOAT,
    DType,
    is_kind,
)
from tfops._core.op import op
from tfops._core.registry import Function
from tfops._core.shape_values import as_dims


def unary(
    family: str, dtypes: Sequence[DType], low: float = -3, high: float = 3, **options: Any
) -> Callable[[Function], Function]:
    """An op whose samples lie between `low` and `high`."""
    return op(family, dtypes, lambda array: [(array(2, 3, low=low, high=high),)], **options)


def with_slope(function: Callable[[Array], Array], slope: Callable[[Array], Array]) -> Any:
    """`function` with the given derivative, for where TensorFlow and JAX differ at a kink."""
    wrapped = jax.custom_jvp(function)
    wrapped.defjvps(lambda tangent, _, x: tangent * slope(x).astype(x.dtype))
    return wrapped


_real_abs = with_slope(lax.abs, lax.sign)


def magnitude(x: Tensor) -> Array:
    return _real_abs(x) if is_kind(x.dtype, np.floating) else lax.abs(x)


@unary("transform_float", INEXACT, 0.5, 3)
def sqrt(x: Tensor, name: str | None = None) -> Array:
    """The square root."""
    return lax.sqrt(x)


@unary("transform_float", INEXACT, 0.5, 3, namespace="math")
def rsqrt(x: Tensor, name: str | None = None) -> Array:
    """One over the square root."""
    return lax.rsqrt(x)


@unary("transform_float", INEXACT)
def exp(x: Tensor, name: str | None = None) -> Array:
    """The exponential."""
    return lax.exp(x)


@unary("transform_float", INEXACT, namespace="math")
def expm1(x: Tensor, name: str | None = None) -> Array:
    """`exp(x) - 1`, accurate near zero."""
    return lax.expm1(x)


@unary("transform_float", INEXACT, 0.5, 3, namespace="math")
def log(x: Tensor, name: str | None = None) -> Array:
    """The natural logarithm."""
    return lax.log(x)


@unary("transform_float", INEXACT, -0.5, 3, namespace="math")
def log1p(x: Tensor, name: str | None = None) -> Array:
    """`log(1 + x)`, accurate near zero."""
    return lax.log1p(x)


@unary("transform_float", INEXACT)
def sin(x: Tensor, name: str | None = None) -> Array:
    """The sine."""
    return lax.sin(x)


@unary("transform_float", INEXACT)
def cos(x: Tensor, name: str | None = None) -> Array:
    """The cosine."""
    return lax.cos(x)


@unary("transform_float", INEXACT, -0.9, 0.9)
def tan(x: Tensor, name: str | None = None) -> Array:
    """The tangent."""
    return lax.tan(x)


@unary("transform_float", INEXACT)
def sinh(x: Tensor, name: str | None = None) -> Array:
    """The hyperbolic sine."""
    return lax.sinh(x)


@unary("transform_float", INEXACT)
def cosh(x: Tensor, name: str | None = None) -> Array:
    """The hyperbolic cosine."""
    return lax.cosh(x)


@unary("transform_float", INEXACT)
def tanh(x: Tensor, name: str | None = None) -> Array:
    """The hyperbolic tangent."""
    return lax.tanh(x)


@unary("transform_float", INEXACT, -0.9, 0.9)
def asin(x: Tensor, name: str | None = None) -> Array:
    """The inverse sine."""
    return lax.asin(x)


@unary("transform_float", INEXACT, -0.9, 0.9)
def acos(x: Tensor, name: str | None = None) -> Array:
    """The inverse cosine."""
    return lax.acos(x)


@unary("transform_float", INEXACT)
def atan(x: Tensor, name: str | None = None) -> Array:
    """The inverse tangent."""
    return lax.atan(x)


@unary("transform_float", INEXACT)
def asinh(x: Tensor, name: str | None = None) -> Array:
    """The inverse hyperbolic sine."""
    return lax.asinh(x)


@unary("transform_float", INEXACT, 1.5, 3)
def acosh(x: Tensor, name: str | None = None) -> Array:
    """The inverse hyperbolic cosine."""
    return lax.acosh(x)


@unary("transform_float", INEXACT, -0.9, 0.9)
def atanh(x: Tensor, name: str | None = None) -> Array:
    """The inverse hyperbolic tangent."""
    return lax.atanh(x)


@unary("transform_float", FLOAT, namespace="math")
def erf(x: Tensor, name: str | None = None) -> Array:
    """The error function."""
    return lax.erf(x)


@unary("transform_float", FLOAT, namespace="math")
def erfc(x: Tensor, name: str | None = None) -> Array:
    """`1 - erf(x)`, accurate for large `x`."""
    return lax.erfc(x)


@unary("transform_float", WIDE_FLOAT, namespace="math", differentiable=False)
def rint(x: Tensor, name: str | None = None) -> Array:
    """The nearest whole number; halves go to the even one."""
    return jnp.rint(x)


@unary("transform_same", SIGNED + INEXACT)
def abs(x: Tensor, name: str | None = None) -> Array:
    """The magnitude. Its gradient at zero is 0, where that of `jnp.abs` is 1."""
    return magnitude(x)


@unary("transform_same", SIGNED + INEXACT, differentiable=False)
def sign(x: Tensor, name: str | None = None) -> Array:
    """-1, 0 or 1, or for a complex number `x / abs(x)`."""
    return lax.sign(x)


@unary("transform_same", SIGNED + INEXACT, on_dims=lambda x, _: -as_dims(x))
def negative(x: Tensor, name: str | None = None) -> Array:
    """`-x`."""
    return lax.neg(x)


@unary("transform_same", REAL, differentiable=False)
def round(x: Tensor, name: str | None = None) -> Array:
    """The nearest whole number; halves go to the even one."""
    return jnp.round(x)


@unary("transform_same", FLOAT, namespace="math", differentiable=False)
def ceil(x: Tensor, name: str | None = None) -> Array:
    """The least whole number that is not below `x`."""
    return lax.ceil(x)


@unary("transform_same", FLOAT, differentiable=False)
def floor(x: Tensor, name: str | None = None) -> Array:
    """The greatest whole number that is not above `x`."""
    return lax.floor(x)


@unary("transform_same", NUMBER, on_dims=lambda x, _: as_dims(x) ** 2)
def square(x: Tensor, name: str | None = None) -> Array:
    """`x * x`."""
    return lax.square(x)


@unary("transform_same", INEXACT, 0.5, 3, namespace="math")
def reciprocal(x: Tensor, name: str | None = None) -> Array:
    """`1 / x`."""
    return lax.reciprocal(x)


@unary("transform_bool", FLOAT, namespace="math", differentiable=False)
def is_inf(x: Tensor, name: str | None = None) -> Array:
    """Whether each element is infinite."""
    return jnp.isinf(x)


@unary("transform_bool", FLOAT, namespace="math", differentiable=False)
def is_nan(x: Tensor, name: str | None = None) -> Array:
    """Whether each element is NaN."""
    return jnp.isnan(x)


@unary("transform_bool", FLOAT, namespace="math", differentiable=False)
def is_finite(x: Tensor, name: str | None = None) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return lax.is_finite(x)


@unary("transform_bool", BOOL, differentiable=False)
def logical_not(x: Tensor, name: str | None = None) -> Array:
    """`not x`."""
    return lax.bitwise_not(x)

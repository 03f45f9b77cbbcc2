"""Division that is correctly rounded on every platform.

On an NVIDIA GPU, XLA divides float32 with `div.full`, which can be 2 ulp off. So 41 / 41 need not
be 1, and `floor`, or a comparison with a threshold, turns that into a whole step. Dividing in
float64 is no remedy: a TPU lacks it, and LLVM may narrow such a division again.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import FLOAT32, INT32, is_kind
from tfops._jax.primitives import Primitive, define_division

_FRACTION_BITS, _BIAS = 23, 127
_LEADING_ONE = 1 << _FRACTION_BITS

divide_p = Primitive("tfops_divide")


def divide(x: Array, y: Array) -> Array:
    """`x / y` for two arrays of one type. It has no derivative."""
    return divide_p.bind(x, y) if is_kind(x.dtype, np.floating) else x / y


def _corrected(x: Array, y: Array) -> Array:
    """Divides the significands as integers, and corrects the estimate by its exact remainder."""
    if x.dtype.itemsize > 4:
        return x / y
    rough = x.astype(FLOAT32) / y.astype(FLOAT32)
    (top, x_exponent), (bottom, y_exponent) = _unpacked(x), _unpacked(y)
    is_less = (top < bottom).astype(INT32)
    top <<= is_less
    digits = (_ratio(top, bottom) * _LEADING_ONE).astype(INT32)
    remainder = (top << _FRACTION_BITS) - digits * bottom  # Both terms wrap, but this is small.
    steps = lax.floor(_ratio(remainder, bottom)).astype(INT32)
    digits += steps + (2 * (remainder - steps * bottom) > bottom).astype(INT32)  # It is never tied.
    exponent = x_exponent - y_exponent - is_less + _BIAS
    size = lax.bitcast_convert_type(((exponent - 1) << _FRACTION_BITS) + digits, FLOAT32)
    is_normal = _is_normal(x_exponent) & _is_normal(y_exponent) & _is_normal(exponent)
    return jnp.where(is_normal, jnp.copysign(size, rough), rough).astype(x.dtype)


def _unpacked(x: Array) -> tuple[Array, Array]:
    """The significand and the biased exponent of `x` as a float32."""
    bits = lax.bitcast_convert_type(lax.abs(x.astype(FLOAT32)), INT32)
    return bits & (_LEADING_ONE - 1) | _LEADING_ONE, bits >> _FRACTION_BITS


def _is_normal(exponent: Array) -> Array:
    return (exponent > 0) & (exponent <= 2 * _BIAS)


def _ratio(top: Array, bottom: Array) -> Array:
    return top.astype(FLOAT32) / bottom.astype(FLOAT32)


define_division(divide_p, _corrected)

"""Operations on the bits of integers."""

from __future__ import annotations

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.tensors import Numbers
from tfops._core.dtypes import INTEGER, is_kind
from tfops._define.op import binary, unary
from tfops._kernels.elementwise import elementwise

_bitwise = binary(INTEGER, at="bitwise", differentiable=False)


def _clipped_shift(y: Array) -> Array:
    return jnp.clip(y, 0, 8 * y.dtype.itemsize - 1)


def _shift_left(x: Array, y: Array) -> Array:
    return lax.shift_left(x, _clipped_shift(y))


def _shift_right(x: Array, y: Array) -> Array:
    is_signed = is_kind(x.dtype, np.signedinteger)
    shift = lax.shift_right_arithmetic if is_signed else lax.shift_right_logical
    return shift(x, _clipped_shift(y))


@_bitwise
def bitwise_and(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Keeps the bits that are set in both `x` and `y`.

    `x` and `y` broadcast, and share an integer dtype.

    Examples:
        >>> tfops.bitwise.bitwise_and([0b1100, 0b0011], 0b1010)
        Array([8, 2], dtype=int32)
    """
    return elementwise(lax.bitwise_and, x, y)


@_bitwise
def bitwise_or(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Keeps the bits that are set in at least one of `x` and `y`.

    `x` and `y` broadcast, and share an integer dtype.

    Examples:
        >>> tfops.bitwise.bitwise_or([0b1100, 0b0011], 0b1010)
        Array([14, 11], dtype=int32)
    """
    return elementwise(lax.bitwise_or, x, y)


@_bitwise
def bitwise_xor(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Keeps the bits that are set in exactly one of `x` and `y`.

    `x` and `y` broadcast, and share an integer dtype.

    Examples:
        >>> tfops.bitwise.bitwise_xor([0b1100, 0b0011], 0b1010)
        Array([6, 9], dtype=int32)
    """
    return elementwise(lax.bitwise_xor, x, y)


@unary("transform_same", INTEGER, at="bitwise", differentiable=False)
def invert(x: Numbers, name: str | None = None) -> Array:
    """Flips every bit of the integers in `x`.

    Unlike `jnp.invert`, it refuses booleans. For those, use `logical_not`.

    Examples:
        >>> tfops.bitwise.invert(np.uint8([0, 15]))
        Array([255, 240], dtype=uint8)
    """
    return elementwise(lax.bitwise_not, x)


@_bitwise
def left_shift(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Shifts the bits of `x` to the left by `y` places.

    `x` and `y` broadcast, and share an integer dtype. Unlike `jnp.left_shift`, it clips `y` to
    between 0 and one less than the number of bits in the dtype.

    Examples:
        >>> tfops.bitwise.left_shift(1, np.uint8([0, 3, 100]))
        Array([  1,   8, 128], dtype=uint8)
    """
    return elementwise(_shift_left, x, y)


@_bitwise
def right_shift(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Shifts the bits of `x` to the right by `y` places, keeping its sign.

    `x` and `y` broadcast, and share an integer dtype. Unlike `jnp.right_shift`, it clips `y` to
    between 0 and one less than the number of bits in the dtype.

    Examples:
        >>> tfops.bitwise.right_shift([16, -16], 2)
        Array([ 4, -4], dtype=int32)
    """
    return elementwise(_shift_right, x, y)

"""Comparisons and logic."""

from __future__ import annotations

import jax.numpy as jnp
from jax import Array, lax

from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import Numbers, Tensor
from tfops._core.dtypes import BOOL, NUMBER, REAL, string
from tfops._define.op import binary
from tfops._kernels.elementwise import elementwise


@binary((*BOOL, *NUMBER, string), differentiable=False)
def equal(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """Whether each element of `x` equals that of `y`.

    `x` and `y` broadcast, and share a dtype, which may be `tfops.string`.

    Examples:
        >>> tfops.equal(["cat", "dog"], "dog")
        Array([False,  True], dtype=bool)
    """
    return x == y if isinstance(x, StringArray) else elementwise(jnp.equal, x, y)


@binary((*BOOL, *NUMBER, string), differentiable=False)
def not_equal(x: Tensor, y: Tensor, name: str | None = None) -> Array:
    """Whether each element of `x` differs from that of `y`.

    `x` and `y` broadcast, and share a dtype, which may be `tfops.string`.

    Examples:
        >>> tfops.not_equal([1, 2, 3], 2)
        Array([ True, False,  True], dtype=bool)
    """
    return x != y if isinstance(x, StringArray) else elementwise(jnp.not_equal, x, y)


@binary(REAL, differentiable=False)
def less(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether `x < y`, element by element.

    `x` and `y` broadcast, and share an integer or float dtype.

    Examples:
        >>> tfops.less([1, 2, 3], 2)
        Array([ True, False, False], dtype=bool)
    """
    return elementwise(lax.lt, x, y)


@binary(REAL, differentiable=False)
def less_equal(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether `x <= y`, element by element.

    `x` and `y` broadcast, and share an integer or float dtype.

    Examples:
        >>> tfops.less_equal([1, 2, 3], 2)
        Array([ True,  True, False], dtype=bool)
    """
    return elementwise(lax.le, x, y)


@binary(REAL, differentiable=False)
def greater(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether `x > y`, element by element.

    `x` and `y` broadcast, and share an integer or float dtype.

    Examples:
        >>> tfops.greater([1, 2, 3], 2)
        Array([False, False,  True], dtype=bool)
    """
    return elementwise(lax.gt, x, y)


@binary(REAL, differentiable=False)
def greater_equal(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether `x >= y`, element by element.

    `x` and `y` broadcast, and share an integer or float dtype.

    Examples:
        >>> tfops.greater_equal([1, 2, 3], 2)
        Array([False,  True,  True], dtype=bool)
    """
    return elementwise(lax.ge, x, y)


@binary(BOOL, differentiable=False)
def logical_and(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether both `x` and `y` are true, element by element.

    `x` and `y` broadcast, and share the dtype bool: numbers are refused.

    Examples:
        >>> tfops.logical_and([True, True, False], [True, False, False])
        Array([ True, False, False], dtype=bool)
    """
    return elementwise(lax.bitwise_and, x, y)


@binary(BOOL, differentiable=False)
def logical_or(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether at least one of `x` and `y` is true, element by element.

    `x` and `y` broadcast, and share the dtype bool: numbers are refused.

    Examples:
        >>> tfops.logical_or([True, True, False], [True, False, False])
        Array([ True,  True, False], dtype=bool)
    """
    return elementwise(lax.bitwise_or, x, y)


@binary(BOOL, at="math", differentiable=False)
def logical_xor(x: Numbers, y: Numbers, name: str | None = None) -> Array:
    """Whether exactly one of `x` and `y` is true, element by element.

    `x` and `y` broadcast, and share the dtype bool: numbers are refused.

    Examples:
        >>> tfops.math.logical_xor([True, True, False], [True, False, False])
        Array([False,  True, False], dtype=bool)
    """
    return elementwise(lax.bitwise_xor, x, y)

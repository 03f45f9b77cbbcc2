"""Speeds up costly elementwise functions on arrays with two short last axes, as in (..., 9, 4).

XLA's CPU backend computes those one element at a time: neither axis fills a vector, and together
they are too long to unroll. It is quicker to store the array flat, before and after the function.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import jax
from jax import Array

from tfops._core.dtypes import FLOAT32
from tfops._core.fusion import store
from tfops._core.shapes import is_static
from tfops._jax.primitives import Primitive, define_elementwise

Function: TypeAlias = Callable[[Array], Array]

_VECTORIZED_FROM = 16  # The length of either of the last two axes.
_UNROLLED_UP_TO = 16  # The product of their lengths.
_WORTH_STORING = 2**14  # The size of the whole array.


def _has_short_rows(x: Array) -> bool:
    last_two = x.shape[-2:]
    return (
        x.dtype == FLOAT32
        and is_static(x.shape)
        and x.size >= _WORTH_STORING
        and max(last_two) < _VECTORIZED_FROM
        and math.prod(last_two) > _UNROLLED_UP_TO
        and jax.typeof(x).sharding.mesh.empty
    )


def _on_cpu(x: Array, function: Function, devices: int) -> Array:
    if devices > 1 or not _has_short_rows(x):  # `untile` may have changed the shape.
        return function(x)
    return store(function(store(x.ravel()))).reshape(x.shape)


costly_p = Primitive("tfops_costly")
define_elementwise(costly_p, _on_cpu)


def flat_if_short(function: Function) -> Function:
    """`function`, which on one CPU device runs on the flattened array if its rows are short."""
    return lambda x: costly_p.bind(x, function=function) if _has_short_rows(x) else function(x)

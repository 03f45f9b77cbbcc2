"""Runs a `tf.function`'s program in a form that XLA's CPU backend compiles better."""

import collections
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from jax import Array

from tfops._core.dtypes import is_kind, needs_x64
from tfops._core.fusion import store
from tfops._jax.equations import Equation, Jaxpr, bind
from tfops._jax.interception import walk
from tfops._kernels.convolving import convolution_twin

# XLA computes these again in each loop that reads their result. Along a residual stream or an
# unrolled recurrence, that work grows as the square of the depth.
_CHEAP = {"add", "add_any", "sub", "mul", "neg", "reduce_precision", "tfops_stand_in"}
_MOST_READS = 5
_LARGE = 2**10


def _as_matrix(x: Array, summed: Sequence[int]) -> tuple[Array, int] | None:
    """`x` with two axes, and which of them is summed, if that needs no transpose."""
    count = len(summed)
    for axis, cut in enumerate([count, x.ndim - count]):
        if tuple(summed) == tuple(range(x.ndim)[slice(cut, None) if axis else slice(cut)]):
            return x.reshape(math.prod(x.shape[:cut]), math.prod(x.shape[cut:])), axis
    return None


def _product(eqn: Equation, x: Array, y: Array) -> list[Array]:
    """For a kernel's gradient over several batch axes, XLA would write out a transposed copy."""
    summed, (batch, _) = eqn.params["dimension_numbers"]
    if batch or max(x.ndim, y.ndim) < 3 or eqn.params["out_sharding"] is not None:
        return bind(eqn, x, y)
    a, b = _as_matrix(x, summed[0]), _as_matrix(y, summed[1])
    if a is None or b is None:
        return bind(eqn, x, y)
    (product,) = bind(eqn, a[0], b[0], dimension_numbers=(((a[1],), (b[1],)), ((), ())))
    return [product.reshape(eqn.outvars[0].aval.shape)]


def tuned(jaxpr: Jaxpr, operands: Sequence[Any]) -> list[Array]:
    uses = collections.Counter(id(x) for eqn in jaxpr.jaxpr.eqns for x in eqn.invars)
    reads: dict[int, set[int]] = {}  # The stored arrays that it takes to compute each cheap result.

    def step(eqn: Equation, xs: list[Any]) -> list[Array]:
        if eqn.primitive.name == "dot_general":
            return _product(eqn, *xs)
        results = convolution_twin.bind(eqn, xs)
        if eqn.primitive.name not in _CHEAP:
            return results
        (y,), (name,) = results, eqn.outvars
        if y.size < _LARGE or needs_x64(y.dtype) or not is_kind(y.dtype, np.floating):
            return results
        whole = (id(x) for x in eqn.invars if x.aval.shape == y.shape)
        found = set().union(*(reads.get(x, {x}) for x in whole))
        if uses[id(name)] > 1 and len(found) > _MOST_READS:
            return [store(y)]
        reads[id(name)] = found
        return results

    return walk(jaxpr, operands, step, lambda constant: constant)

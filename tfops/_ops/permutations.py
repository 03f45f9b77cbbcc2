"""The inverse of a permutation."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.explicit import laid_out, parts_of
from tfops._arrays.missing import missing_unless
from tfops._arrays.tensors import Numbers
from tfops._arrays.validation import check_each
from tfops._core.dtypes import INDEX, INT32
from tfops._define.op import op
from tfops._define.samples import Sampler
from tfops._jax.primitives import INLINE
from tfops._kernels.indices import check_range


@laid_out(parts_of, always=True)
def _counts(x: Array) -> Array:
    """How often each element's value occurs."""
    return jnp.zeros(x.shape, INT32).at[x].add(1)[x]


def _is_alone(x: Any) -> Any:
    if not isinstance(x, np.ndarray):
        return _counts(x) == 1
    _, group, counts = np.unique(x, return_inverse=True, return_counts=True)
    return counts[group] == 1


@jax.jit(inline=INLINE)
@laid_out(parts_of, always=True)
def _inverse(x: Array) -> Array:
    if 0 in x.shape:
        return x
    inverse = jnp.full_like(x, -1).at[x].set(lax.iota(x.dtype, x.shape[0]))
    # Only a permutation writes to every place.
    return missing_unless(((x >= 0) & (x < x.shape[0]) & (inverse >= 0)).all(), inverse)


def _shuffled(array: Sampler) -> np.ndarray:
    x = array(4, high=99)
    return np.argsort(x).astype(x.dtype) if x.dtype in INDEX else x


@op("array", INDEX, lambda array: [(_shuffled(array),)], at="math", differentiable=False)
def invert_permutation(x: Numbers, name: str | None = None) -> Array:
    """The permutation that undoes `x`: the vector `y` for which `y[x[i]] == i`.

    Args:
        x: A vector of int32 or int64 that holds each integer from 0 up to its length once.
        name: Opens a `jax.named_scope`.

    Raises:
        ValueError: An element is out of range or repeated. If `x` is traced, every element of the
            result is the most negative integer instead.

    Examples:
        >>> tfops.math.invert_permutation([2, 0, 3, 1])
        Array([1, 3, 0, 2], dtype=int32)
    """
    if x.ndim != 1:
        raise ValueError(f"x must be a vector, but has shape {x.shape}.")
    check_range(x, x.shape, "x")
    check_each(x, _is_alone, "x", "{} is repeated, so x is not a permutation.", None)
    return _inverse(x)

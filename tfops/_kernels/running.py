"""Running sums and products of floats that never turn back.

XLA takes them as a tree, so neighbouring totals are rounded along different paths. One can then be
less than the one before though no term is negative, which breaks sampling by a cumulative sum.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._core.shapes import is_static
from tfops._jax.lowering import lower_on_cpu
from tfops._jax.primitives import Primitive, define_linear
from tfops._kernels.arithmetic import with_derivative

# It is linear for sums. For products it is only bound behind a derivative of their own.
running_p = Primitive("tfops_running")


def running_sums(x: Array, axis: int, reverse: bool) -> Array:
    if not is_kind(x.dtype, np.floating):
        return lax.cumsum(x, axis, reverse)
    return running_p.bind(x, axis=axis, reverse=reverse, product=False)


def running_products(x: Array, axis: int, reverse: bool) -> Array:
    by_tree = functools.partial(lax.cumprod, axis=axis, reverse=reverse)
    if not is_kind(x.dtype, np.floating):
        return by_tree(x)
    in_order = functools.partial(running_p.bind, axis=axis, reverse=reverse, product=True)
    return with_derivative(in_order, lambda change, _, x: jax.jvp(by_tree, [x], [change])[1])(x)


def _levelled(x: Array, *, axis: int, reverse: bool, product: bool) -> Array:
    """XLA's tree. Where all terms lead one way, each total is then at least the one before it."""
    totals, neutral = (lax.cumprod if product else lax.cumsum)(x, axis, reverse), int(product)
    rises = jnp.all(x >= neutral, axis, keepdims=True)
    falls = jnp.all((x <= neutral) & ((x >= 0) | (not product)), axis, keepdims=True)
    sign = jnp.where(rises, 1, -1).astype(x.dtype)
    levelled = sign * lax.cummax(sign * jnp.where(x == neutral, neutral, totals), axis, reverse)
    return jnp.where((rises | falls) & ~jnp.isnan(totals), levelled, totals)


def _in_order(x: Array, *, axis: int, reverse: bool, product: bool, devices: int) -> Array:
    """Term by term in float64, which on one CPU device is also quicker than the tree."""
    if devices > 1 or not is_static(x.shape) or not x.size:
        return _levelled(x, axis=axis, reverse=reverse, product=product)

    def step(total: Array, row: Array) -> tuple[Array, Array]:
        total = (lax.mul if product else lax.add)(total, row.astype(total.dtype))
        return total, total.astype(row.dtype)

    with jax.enable_x64(True):
        rows = jnp.moveaxis(x, axis, 0)
        start = jnp.full_like(rows[0], int(product), np.float64)
        return jnp.moveaxis(lax.scan(step, start, rows, reverse=reverse)[1], 0, axis)


def _type(x: Any, *, axis: int, reverse: bool, product: bool) -> Any:
    return lax.cumsum_p.abstract_eval(x, axis=axis, reverse=reverse)[0]


define_linear(
    running_p,
    abstract_eval=_type,
    transpose=lambda g, reverse, **params: running_p.bind(g, reverse=not reverse, **params),
    batch=lambda x, at, axis, **params: running_p.bind(x, axis=axis + (at <= axis), **params),
    lower=_levelled,
)
lower_on_cpu(running_p, _in_order)

"""Identities that steer XLA on a CPU, where it drops `optimization_barrier` before it fuses."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._jax.lowering import lower_on_cpu
from tfops._jax.primitives import Primitive, define, define_linear, first


def stored(x: Array) -> Array:
    """`x`, which a CPU keeps in memory, as it does the gradient, and does not compute again."""
    return _stored_p.bind(x) if is_kind(x.dtype, jnp.floating) else x


_stored_p = Primitive("tfops_stored")
define_linear(
    _stored_p, abstract_eval=first, transpose=stored, batch=lambda x, _: stored(x), lower=first
)
# XLA never repeats a division when it fuses. This one is by 1, in a way that it cannot see through.
lower_on_cpu(_stored_p, lambda x, **_: x / lax.select(x != x, x, lax.full_like(x, 1)))


def delayed(x: Array, earlier: Sequence[Array]) -> Array:
    """`x`, which a CPU does not use until `earlier` is ready. A derivative does not wait."""
    return _delayed_p.bind(x, *earlier) if earlier and is_kind(x.dtype, jnp.floating) else x


def _waiting(x: Array, *earlier: Array, devices: int) -> Array:
    if devices > 1:  # Reading an element could then take a message between them.
        return x
    corners = (y[(0,) * y.ndim] for y in earlier)
    never = jnp.stack([jnp.isnan(y) & jnp.isfinite(y) for y in corners]).any()
    return jnp.where(never, -x, x)


_delayed_p = Primitive("tfops_delayed")
define(
    _delayed_p,
    first,
    abstract_eval=first,
    jvp=lambda xs, tangents: (xs[0], tangents[0]),
    transpose=lambda g, _, *earlier: [g, *[None] * len(earlier)],
    batch=lambda xs, axes: (xs[0], axes[0]),
)
lower_on_cpu(_delayed_p, _waiting)

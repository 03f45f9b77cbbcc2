"""Keeps matrix products out of the fusions in which jaxlib 0.10.2 gets them wrong.

On a CPU it fuses a product with a reduction that follows. If an operand is then a broadcast scalar,
such as `ones`, the kernel takes that for a whole array, and reads past its end.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import is_kind
from tfops._jax.lowering import lower_on_cpu
from tfops._jax.primitives import Primitive, define_linear

_FUSES_WRONGLY = jax.__version_info__ < (0, 12, 2)

# The identity. One that is `closed` ends a fusion. Transposing opens a closed fence and closes an
# open one, so the products in a gradient end in closed fences too.
fence_p = Primitive("tfops_fence")


def fenced(product: Callable[..., Array]) -> Callable[..., Array]:
    """`product`, whose first two arguments are the arrays that it multiplies."""

    def run(a: Array, b: Array, *args: Any, **kwargs: Any) -> Array:
        return _fence(product(_fence(a, False), _fence(b, False), *args, **kwargs), True)

    return run if _FUSES_WRONGLY else product


def _fence(x: Array, closed: bool) -> Array:
    return fence_p.bind(x, closed=closed) if is_kind(x.dtype, np.floating) else x


def _on_cpu(x: Array, *, closed: bool, devices: int) -> Array:
    """XLA removes a barrier before it fuses. It keeps a rounding, even one that changes nothing."""
    info = jnp.finfo(x.dtype)
    return lax.reduce_precision(x, info.nexp, info.nmant) if closed and x.dtype.itemsize > 1 else x


define_linear(
    fence_p,
    abstract_eval=lambda x, closed: x,
    transpose=lambda g, closed: _fence(g, not closed),
    batch=lambda x, _, closed: _fence(x, closed),
    lower=lambda x, closed: x,
)
lower_on_cpu(fence_p, _on_cpu)

"""Two ways to one result: one for the CPU, and one for other platforms.

Unlike `lax.platform_dependent`, this leaves a constant a constant, which can still be a shape.
"""

from collections.abc import Callable

from jax import Array

from tfops._core.fusion import store
from tfops._jax.primitives import Primitive, define_choice

by_platform_p = Primitive("tfops_by_platform")
define_choice(by_platform_p)


def by_platform(
    x: Array, cpu: Callable[[Array], Array], default: Callable[[Array], Array]
) -> Array:
    """`cpu(x)` on a CPU, and `default(x)` on any other platform.

    It has no derivative, so `x` must not depend on what is differentiated.
    """
    return by_platform_p.bind(x, cpu=cpu, default=default)


def store_on_cpu(x: Array) -> Array:
    return by_platform(x, cpu=store, default=lambda x: x)

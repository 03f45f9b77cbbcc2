"""A product for derivative rules, in which a zero stays zero even where the slope is infinite.

That is how TensorFlow gives `where(x > 0, sqrt(x), 0)` a gradient at 0. It depends on the value of
the cotangent, so JAX would not take it for linear unless it were a primitive.
"""

import jax.numpy as jnp
from jax import Array

from tfops._jax.primitives import Primitive, define_scaling

scale_p = Primitive("tfops_scale")


def scale(change: Array, slope: Array) -> Array:
    """`change * slope`, for two arrays of one type."""
    return scale_p.bind(change, slope)


define_scaling(scale_p, lambda change, slope: jnp.where(change == 0, change, change * slope))

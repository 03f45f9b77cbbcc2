"""What an op gives where a traced argument is bad: a value that no one would take for a result."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import DType, is_kind, string
from tfops._core.fusion import store
from tfops._jax.lowering import lower_on_cpu
from tfops._jax.primitives import Primitive, define_linear

# On a CPU, jaxlib 0.10.2 takes `exp` of a NaN that it can see while compiling to be undefined. Even
# if that NaN is only one side of a `where`, it leaves the result there as it finds it in memory.
_EXP_LOSES_NAN = jax.__version_info__ < (0, 12, 2)

_veil_p = Primitive("tfops_veil")


def missing(dtype: DType) -> Any:
    """What `jnp.take` reads out of range. For strings and random keys, it fills their storage."""
    if not isinstance(dtype, np.dtype):
        return 0 if dtype is string else np.uint32(2**32 - 1)
    if is_kind(dtype, np.integer):
        return jnp.iinfo(dtype).min or jnp.iinfo(dtype).max
    return True if dtype == np.bool_ else np.nan


def missing_unless(is_valid: Any, x: Array, dtype: DType | None = None) -> Array:
    """`x` where `is_valid`. Give the `dtype` if `x` is only the storage of an array."""
    if is_valid is True:
        return x
    return veiled(jnp.where(is_valid, x, np.array(missing(dtype or x.dtype), x.dtype)))


def veiled(x: Array) -> Array:
    """`x`, in which the compiler sees no constant NaN."""
    return _veil_p.bind(x) if _EXP_LOSES_NAN and is_kind(x.dtype, np.floating) else x


def _veil_on_cpu(x: Array, *, devices: int) -> Array:
    """Mixes in a zero that is read from memory, and so is not a constant."""
    if x.dtype.itemsize == 1:
        return x
    bits = lax.bitcast_convert_type(x, f"uint{8 * x.dtype.itemsize}")
    return lax.bitcast_convert_type(bits ^ store(jnp.zeros((), bits.dtype)), x.dtype)


define_linear(
    _veil_p,
    abstract_eval=lambda x: x,
    transpose=lambda g: g,
    batch=lambda x, _: veiled(x),
    lower=lambda x: x,
)
lower_on_cpu(_veil_p, _veil_on_cpu)

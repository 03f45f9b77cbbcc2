"""Uniform and normal values, made from the Philox stream as TensorFlow's CPU kernels make them.

On a CPU they are written to memory. XLA would otherwise fuse the draw into a later broadcast, and
repeat it for every copy.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.convert import convert_indices
from tfops._arrays.tensors import ArrayLike, Numbers
from tfops._core.dtypes import FLOAT32, is_key, narrowed
from tfops._core.shapes import Shape
from tfops._jax.primitives import INLINE
from tfops._kernels import philox
from tfops._kernels.arithmetic import halving, reciprocal, rounded
from tfops._kernels.elementwise import aligned, elementwise
from tfops._kernels.platforms import store_on_cpu


def read_seed(value: ArrayLike) -> Numbers:
    if is_key(value):
        raise TypeError("seed must be two integers, not a key. jax.random.key_data gives a key's.")
    seed = convert_indices(value, "seed")
    if seed.shape != (2,):
        raise ValueError(f"seed must be two integers, such as [1, 2], but has shape {seed.shape}.")
    return seed


def _bits(words: list[Array], dtype: np.dtype) -> Array:
    """Unsigned integers as wide as `dtype`, from one word or from a low one and a high one."""
    if len(words) == 1:
        return words[0].astype(f"uint{8 * dtype.itemsize}")
    return words[0].astype(np.uint64) | words[1].astype(np.uint64) << 32


def _words_in(dtype: np.dtype) -> int:
    return -(-dtype.itemsize // 4)


def fraction(words: list[Array], dtype: np.dtype, result: np.dtype) -> Array:
    """Values in [0, 1): random bits fill the mantissa of a number between 1 and 2."""
    bits = _bits(words[::-1], dtype)
    mantissa = bits & np.array(2 ** jnp.finfo(dtype).nmant - 1, bits.dtype)
    one = np.ones((), dtype)
    values = lax.bitcast_convert_type(mantissa | one.view(bits.dtype), dtype) - one
    return jnp.minimum(values.astype(result), np.array(1 - jnp.finfo(result).epsneg, result))


def unit_floats(seed: Array, shape: Shape, dtype: np.dtype) -> Array:
    result = narrowed(dtype)
    with jax.enable_x64(True):
        words = philox.words(seed, philox.positions(shape), _words_in(dtype))
        return fraction(words, dtype, result)


@jax.jit(static_argnums=(1, 2), inline=INLINE)
def uniform_floats(seed: Array, shape: Shape, dtype: np.dtype, low: Array, high: Array) -> Array:
    """`unit * (high - low) + low`, rounded after each step as in TensorFlow, without overflow."""
    shrink = halving(*aligned(low, high))
    low, high = (elementwise(lax.mul, end, shrink) for end in (low, high))
    units = store_on_cpu(unit_floats(seed, shape, dtype))
    steps = elementwise(lax.mul, units, rounded(high - low))
    return elementwise(lax.mul, elementwise(lax.add, rounded(steps), low), reciprocal(shrink))


@jax.jit(static_argnums=(1, 2), inline=INLINE)
def uniform_integers(seed: Array, shape: Shape, dtype: np.dtype, *bounds: Array) -> Array:
    """Integers from one bound up to the other, or with none, from the dtype's whole range."""
    result = narrowed(dtype)
    with jax.enable_x64(True):
        bits = _bits(philox.words(seed, philox.positions(shape), _words_in(dtype)), dtype)
        if not bounds:
            return store_on_cpu(bits.astype(result))
        low, high = (jnp.astype(end, bits.dtype) for end in bounds)
        return store_on_cpu((low + bits % (high - low)).astype(result))


def standard_normal(seed: Array, shape: Shape, dtype: np.dtype) -> Array:
    """The Box-Muller transform, which makes two normal values of two uniform ones."""
    dtype = FLOAT32 if dtype.itemsize < 8 else dtype
    result, half = narrowed(dtype), _words_in(dtype)
    with jax.enable_x64(True):
        places = philox.positions(shape)
        words, is_even = philox.words(seed, places >> 1, 2 * half), (places & 1) == 0
        first, second = (fraction(each, dtype, result) for each in (words[:half], words[half:]))
    radius, angle = jnp.sqrt(-2 * jnp.log(jnp.maximum(first, 1e-7))), 2 * math.pi * second
    return store_on_cpu(radius * jnp.where(is_even, jnp.sin(angle), jnp.cos(angle)))

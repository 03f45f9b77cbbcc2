"""The stream of random bits behind TensorFlow's stateless ops.

It is Philox-4x32-10 (Salmon et al., 2011). XLA's own Philox cannot stand in: it has no room for
a key and a counter that are independent.

A counter gives a block of four words. Each element works out its own block, and selects its words
from that. The work is repeated, but it is all one elementwise loop: nothing is stored, no array has
a short last axis for a TPU to pad, and a device computes only its own shard.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core import layout
from tfops._core.shapes import Shape, is_static

_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = np.array([0x9E3779B9, 0xBB67AE85], np.uint32)
_SCRAMBLING_KEY = np.array([0x3EC8F720, 0x02461E29], np.uint32)
_ROUNDS = 10

MAX_WORDS = 2**34  # Four for each value of the counter's lowest word.


def _product(x: Array, multiplier: int) -> tuple[Array, Array]:
    """The high word and the low word of `x * multiplier`."""
    # JAX 0.10 cannot compile `lax.mulhi` for several devices.
    with jax.enable_x64(True):
        product = lax.mul(x.astype(np.uint64), np.uint64(multiplier))
        high = lax.shift_right_logical(product, np.uint64(32))
        return high.astype(np.uint32), product.astype(np.uint32)


def _encrypt(counter: list[Array], key: Array, unroll: bool) -> list[Array]:
    def one_round(
        state: tuple[list[Array], list[Array]], _: None
    ) -> tuple[tuple[list[Array], list[Array]], None]:
        (a, b, c, d), keys = state
        (a_high, a_low), (c_high, c_low) = map(_product, (a, c), _MULTIPLIERS)
        mixed = [c_high ^ b ^ keys[0], c_low, a_high ^ d ^ keys[1], a_low]
        return (mixed, [*map(lax.add, keys, _KEY_STEPS)]), None

    return lax.scan(one_round, (counter, [*key]), length=_ROUNDS, unroll=unroll)[0][0]


@jax.jit(inline=True)
def scramble(seed: Array) -> Array:
    """Four words from two integers: the key, and then the upper half of the counter."""
    if (sharding := layout.first_divided([seed])) is not None:
        seed = jax.reshard(seed, layout.replicated(sharding))
    # Each integer counts as 64 bits, with its sign extended.
    low, high = seed.astype(np.uint32), (seed >> 31 >> 1).astype(np.uint32)
    counter = [low[0], high[0], low[1], high[1]]
    # Unrolled, the rounds would be fused into the draw, and repeated for each of its elements.
    return jnp.stack(_encrypt(counter, jnp.asarray(_SCRAMBLING_KEY), unroll=False))


def positions(shape: Shape) -> Array:
    """Each element's place in row-major order. The caller turns x64 on."""
    dtype = np.uint32 if is_static(shape) and math.prod(shape) < 2**32 else np.uint64
    places = jnp.zeros(shape, dtype)
    for axis, length in enumerate(shape):
        places = places * jnp.asarray(length, dtype) + lax.broadcasted_iota(dtype, shape, axis)
    return places


def words(seed: Array, places: Array, count: int) -> list[Array]:
    """The stream for `seed` in groups of 1, 2 or 4 words: the group at each of the `places`."""
    state, groups = scramble(seed), 4 // count
    zeros = jnp.zeros_like(state, shape=places.shape)  # In `shard_map`, they vary as the seed does.
    blocks = (places >> (groups // 2)).astype(np.uint32)
    counter = [zeros + blocks, zeros, zeros + state[2], zeros + state[3]]
    block = _encrypt(counter, state[:2], unroll=True)
    group = (places & (groups - 1)).astype(np.int32)
    return [lax.select_n(group, *block[first::count]) for first in range(count)]

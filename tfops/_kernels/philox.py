"""The stream of random bits behind TensorFlow's stateless ops, in 32-bit arithmetic.

It is Philox-4x32-10 (Salmon et al., 2011). XLA's own Philox cannot stand in: it has no room for
a key and a counter that are independent.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.static import Dim

_MULTIPLIERS = np.array([0xD2511F53, 0xCD9E8D57], np.uint32)
_KEY_STEPS = np.array([0x9E3779B9, 0xBB67AE85], np.uint32)
_SCRAMBLING_KEY = np.array([0x3EC8F720, 0x02461E29], np.uint32)
_ROUNDS = 10

MAX_WORDS = 2**34  # Four for each value of the counter's lowest word.


def _encrypt(counter: list[Array], key: Array) -> list[Array]:
    def one_round(
        state: tuple[list[Array], Array], _: None
    ) -> tuple[tuple[list[Array], Array], None]:
        (a, b, c, d), key = state
        m, n = _MULTIPLIERS
        mixed = [lax.mulhi(c, n) ^ b ^ key[0], c * n, lax.mulhi(a, m) ^ d ^ key[1], a * m]
        return (mixed, key + _KEY_STEPS), None

    return lax.scan(one_round, (list(jnp.broadcast_arrays(*counter)), key), length=_ROUNDS)[0][0]


@jax.jit(inline=True)
def scramble(seed: Array) -> Array:
    """Four words from two integers: the key, and then the upper half of the counter."""
    # Each integer counts as 64 bits, with its sign extended.
    low, high = seed.astype(np.uint32), (seed >> 31 >> 1).astype(np.uint32)
    return jnp.stack(_encrypt([low[0], high[0], low[1], high[1]], jnp.asarray(_SCRAMBLING_KEY)))


@jax.jit(static_argnums=1, inline=True)
def words(seed: Array, count: Dim) -> Array:
    """The first `count` 32-bit words of the stream for `seed`."""
    state = scramble(seed)
    blocks = lax.iota(np.uint32, (count + 3) // 4)
    encrypted = _encrypt([blocks, jnp.zeros_like(blocks), state[2], state[3]], state[:2])
    return lax.slice(jnp.stack(encrypted, axis=-1).ravel(), [0], [count])

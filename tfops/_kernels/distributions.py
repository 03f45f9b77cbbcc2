"""Samplers that stay accurate at large parameters, where JAX's suffer cancellation in float32.

Each takes a key from `jax.random`, and parameters that broadcast to `shape`.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._core.dtypes import FLOAT64, is_kind, narrowed
from tfops._core.shapes import Dim, Shape
from tfops._jax.equations import as_if_unvarying

# Up to here, JAX's tests of acceptance are good to about one part in a thousand, or better.
_LARGE = 1000
_LARGE_CONCENTRATION = 10_000
_SMALL_MEAN = 10  # Below it, rejection is not valid, and JAX counts the events one by one.
_DRAWN_BITS = 23  # Those of a uniform float32. A class is chosen by two such digits.


def _per_sample(parameter: Array, shape: Shape, key: Array) -> Array:
    """Broadcasts `parameter`, and in `shard_map` makes it vary as the key does, for JAX's loops."""
    return jnp.where(jnp.ones_like(jax.random.key_data(key), bool, shape), parameter, 0)


def poisson(key: Array, shape: Shape, rate: Array, dtype: np.dtype) -> Array:
    rate = _per_sample(rate, shape, key)
    large = rate > _LARGE
    few = jax.random.poisson(key, jnp.where(large, 0, rate)).astype(dtype)
    mean = rate.astype(narrowed(FLOAT64))
    return jnp.where(large, _by_rejection(key, large, mean, None, dtype), few)


def binomial(key: Array, shape: Shape, trials: Array, chance: Array, dtype: np.dtype) -> Array:
    trials, chance = _per_sample(trials, shape, key), _per_sample(chance, shape, key)
    # The rarer outcome is counted, so that no digits of `trials` are lost.
    mirrored = chance > 0.5
    chance = jnp.where(mirrored, 1 - chance, chance)
    count = jnp.floor(trials.astype(narrowed(FLOAT64)))
    mean = count * chance.astype(count.dtype)
    large = (count > _LARGE) & (mean > _SMALL_MEAN)
    small_count = jnp.where(large, 0, count).astype(chance.dtype)
    draw = partial(jax.random.binomial, dtype=chance.dtype)
    few = as_if_unvarying(draw, key, small_count, chance)
    exact = dtype if is_kind(dtype, np.integer) else count.dtype
    rare = jnp.where(large, _by_rejection(key, large, mean, count, exact), few.astype(exact))
    total = trials.astype(exact) if is_kind(dtype, np.integer) else count
    return jnp.where(mirrored, total - rare, rare).astype(dtype)


def _by_rejection(
    key: Array, wanted: Array, mean: Array, trials: Array | None, dtype: np.dtype
) -> Array:
    """Binomial counts where `wanted`, or Poisson counts if `trials` is None.

    This is transformed rejection (Hörmann, 1993), whose names `a`, `b`, `u` and `v` it keeps. It
    works in offsets from the mode, which stay small enough for float32.
    """
    chance = 0 if trials is None else mean / trials
    mode, spread = jnp.floor(mean + chance), jnp.sqrt(mean * (1 - chance))
    excess, b = mean - mode, 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * chance

    def attempt(state: tuple[Any, Array, Array]) -> tuple[Any, Array, Array]:
        iteration, offsets, waiting = state
        u, v = jax.random.uniform(jax.random.fold_in(key, iteration), (2, *mean.shape), mean.dtype)
        edge = 0.5 - jnp.abs(u - 0.5)
        offset = jnp.floor((2 * a / edge + b) * (u - 0.5) + excess + 0.5)
        height = _log_ratio(mode, offset, excess)
        if trials is not None:
            height += _log_ratio(trials - mode, -offset, -excess)
        # An offset that leaves the support has a height of NaN, and fails.
        accepted = jnp.log(v * (2.83 + 5.1 / b) * spread / (a / edge**2 + b)) <= height
        return iteration + 1, jnp.where(waiting & accepted, offset, offsets), waiting & ~accepted

    start = (np.uint32(0), jnp.zeros_like(mean), wanted & jnp.isfinite(mean))
    offsets = lax.while_loop(lambda state: state[2].any(), attempt, start)[1]
    rounded = (mode + offsets).astype(dtype)
    if not is_kind(dtype, np.integer):
        return rounded
    # A float cannot hold every large count, so they are added as integers, unless that would wrap.
    fits = jnp.maximum(mode, mode + offsets) < float(np.iinfo(dtype).max)
    return jnp.where(fits, mode.astype(dtype) + offsets.astype(dtype), rounded)


def _log_ratio(mode: Array, offset: Array, excess: Array) -> Array:
    """`log(P(mode + offset) / P(mode))` for a Poisson rate of `mode + excess`.

    A binomial's is the sum of two: one for its successes, and one for its failures.
    """
    t = offset / (mode + 1)
    series = t * t * (1 / 2 - t * (1 / 6 - t * (1 / 12 - t * (1 / 20 - t / 30))))
    deviance = jnp.where(jnp.abs(t) < 0.05, series, (1 + t) * jnp.log1p(t) - t)
    tilt = offset * jnp.log1p((1 - excess) / (mode + excess))
    remainders = _stirling_remainder(mode + 1) - _stirling_remainder(mode + offset + 1)
    return jnp.log1p(t) / 2 - (mode + 1) * deviance - tilt + remainders


def _stirling_remainder(x: Array) -> Array:
    return (1 / 12 - (1 / 360 - 1 / 1260 / x**2) / x**2) / x


def gamma(key: Array, shape: Shape, concentration: Array) -> Array:
    concentration = jnp.broadcast_to(concentration, shape)
    large = concentration > _LARGE_CONCENTRATION
    usual = jax.random.gamma(key, jnp.where(large, 1, concentration), dtype=concentration.dtype)
    # Marsaglia and Tsang's proposal is used untested: the test would refuse under 3 in a million.
    centre = jnp.where(large, concentration, 1) - 1 / 3
    t = jax.random.normal(key, shape, concentration.dtype) * lax.rsqrt(centre) / 3
    return jnp.where(large, centre + centre * t * (3 + t * (3 + t)), usual)


def categorical(key: Array, logits: Array, count: Dim, dtype: np.dtype) -> Array:
    """`count` classes for each row. A logit that is not finite is never drawn."""
    classes, finite = logits.shape[1], jnp.isfinite(logits)
    logits = jnp.where(finite, logits, -np.inf)
    weights = jnp.where(finite, jnp.exp(logits - logits.max(1, keepdims=True)), 0)
    shape = (logits.shape[0], count)
    spare_bits = 62 - (classes.bit_length() if type(classes) is int else 31)
    coarse = jax.random.uniform(key, shape, logits.dtype)
    fine = jax.random.uniform(jax.random.fold_in(key, 1), shape, logits.dtype)
    first = lax.floor(coarse * 2**_DRAWN_BITS)
    rest = coarse * 2**_DRAWN_BITS - first + fine * (jnp.finfo(fine.dtype).eps * 2**_DRAWN_BITS)
    second = rest * 2**_DRAWN_BITS
    # Gumbel noise would need an array of samples by classes, so running sums are searched instead.
    # They are integers: float sums would round a small class away, and give an empty one a share.
    with jax.enable_x64(True):
        sums = lax.cumsum((weights * np.float32(2**spare_bits)).astype(np.int64), 1)
        total = sums[:, -1:]
        above = _share(total, first) + (_share(total, second) >> _DRAWN_BITS)
        return jax.vmap(jnp.searchsorted)(sums, lax.max(total - above, np.int64(1))).astype(dtype)


def _share(total: Array, digit: Array) -> Array:
    """`total * digit >> _DRAWN_BITS`, without overflow, and without float64, which a TPU lacks."""
    high, low, digit = total >> _DRAWN_BITS, total & (2**_DRAWN_BITS - 1), digit.astype(np.int64)
    return high * digit + (low * digit >> _DRAWN_BITS)

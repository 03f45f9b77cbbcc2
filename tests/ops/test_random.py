import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tfops
from support import (
    INTS,
    agree,
    same,
)
from tfops import random

seeds = st.lists(st.integers(-(2**31), 2**31 - 1), min_size=2, max_size=2).map(np.int32)
COUNT = 20_000


@pytest.mark.heavy
@pytest.mark.parametrize("x64", [False, pytest.param(True, marks=pytest.mark.heavy)], indirect=True)
@pytest.mark.parametrize("dtype", tfops.ops("stateless_uniform")[0].dtypes, ids=str)
@settings(max_examples=3)
@given(seed=seeds)
def test_uniform_is_tensorflows_bit_for_bit(tf, x64, dtype, seed):
    bounds = (-7, 1000) if dtype.kind == "i" else (-0.3, 1.7)
    if dtype == tfops.float64 and not x64:  # The same stream, but scaled in float32.
        expected = tf.random.stateless_uniform([1001], seed, dtype=dtype)
        same(random.stateless_uniform([1001], seed, dtype=dtype), expected)
        return
    args = ([7, 143], seed, *bounds, dtype)
    assert agree(tf, tf.random.stateless_uniform, random.stateless_uniform, *args)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [np.int32([1, -2]), np.int64([-(2**40), 2**62])], ids=str)
def test_whole_range_and_split_are_tensorflows(tf, seed):
    with jax.enable_x64(True):
        assert agree(tf, tf.random.split, random.split, seed, 5)
        for dtype in (tfops.int32, tfops.uint32, tfops.int64, tfops.uint64):
            args = ([9], seed, None, None, dtype)
            assert agree(tf, tf.random.stateless_uniform, random.stateless_uniform, *args)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", tfops.ops("stateless_normal")[0].dtypes, ids=str)
def test_normal_is_tensorflows_to_rounding(tf, quick_compiles, x64, dtype):
    args = ([1001], np.int32([3, 4]), 0.0, 1.0, dtype)
    assert agree(tf, tf.random.stateless_normal, random.stateless_normal, *args, tolerance=32)


DRAWS = {
    "truncated_normal": lambda r: r.stateless_truncated_normal([COUNT, 1], [1, 2], 3.0, 2.0),
    "binomial": lambda r: r.stateless_binomial([COUNT, 2], [1, 2], [5.0, 400.0], [0.2, 0.7]),
    "poisson": lambda r: r.stateless_poisson([COUNT, 3], [1, 2], [0.5, 12.0, 900.0]),
    "gamma": lambda r: r.stateless_gamma([COUNT, 2], [1, 2], [0.3, 8.0], [2.0, 0.5]),
    "categorical": lambda r: np.transpose(
        r.stateless_categorical([[0.0, -np.inf, 1.0, 2.0], [90.0, 91.0, 0.0, 89.0]], COUNT, [1, 2])
    ),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.heavy
def test_distribution_is_tensorflows(tf, quick_compiles, draw):
    ours, theirs = np.asarray(draw(random)), np.asarray(draw(tf.random))
    assert (ours.shape, ours.dtype) == (theirs.shape, jax.dtypes.canonicalize_dtype(theirs.dtype))
    assert stats.ks_2samp(ours, theirs, method="asymp").pvalue.min() > 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: random.stateless_normal([2], 1), "two integers"),
        (lambda: random.split([1, 2, 3], alg="philox"), "two integers"),
        (lambda: random.stateless_normal([2], jax.random.key(0)), "not a key"),
        (lambda: random.stateless_normal([2**40], [1, 2]), "limit"),
        (lambda: random.stateless_uniform([2], [1, 2], dtype="int32"), "minval and maxval"),
        (lambda: random.stateless_uniform([2], [1, 2], 3, 3, "int32"), "less than"),
        (lambda: random.stateless_uniform([2], [1, 2], [0, 1], 9, "int32"), "scalars"),
        (lambda: random.stateless_uniform([2], [1, 2], None), "only for integers"),
        (lambda: random.stateless_uniform([2], [1, 2], None, None, "int64"), "jax_enable_x64"),
        (lambda: random.stateless_categorical([0.0], 2, [1, 2]), "batch, classes"),
        (
            lambda: tfops.nn.experimental.stateless_dropout([1.0] * 6, 0.5, [1, 2], None, [2, 6]),
            "broadcast",
        ),
        (lambda: random.stateless_poisson([2], [1, 2], -1.0), "lam=-1"),
        (lambda: random.stateless_poisson([2], [1, 2], 1e10), "the most that int32 holds"),
        (lambda: random.stateless_binomial([2], [1, 2], 1e10, 0.5), "more than int32 holds"),
        (lambda: random.stateless_uniform([2], [1, 2], alg=2), "alg=2"),
        (lambda: random.stateless_poisson([2], [1, 2], [1.0] * 3), "must end in"),
        (lambda: random.stateless_binomial([2], [1, 2], 3.0, 1.5), "probs=1.5"),
        (lambda: tfops.nn.experimental.stateless_dropout([1.0], 1.0, [1, 2]), "rate=1"),
    ],
)
def test_refuses(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("dtype", [tfops.int64, tfops.float64], ids=str)
def test_wide_bits_survive_a_second_transformation(dtype):
    """They are made in 64 bits with x64 off, and JAX replays them outside that setting."""
    draw = jax.jit(lambda seed: random.stateless_uniform([3], seed, 0, 9, dtype))
    same(jax.vmap(draw)(INTS[None])[0], draw(INTS))


def test_an_algorithm_by_number_and_a_seed_of_any_integers(tf):
    seed = np.uint32([2**32 - 1, 2])
    expected = tf.random.stateless_uniform([3], seed.astype(np.int64))
    for alg in (1, 3, tf.random.Algorithm.PHILOX):
        same(random.stateless_uniform([3], seed, alg=alg), expected)
    same(random.stateless_uniform([3], np.int8([1, -2])), random.stateless_uniform([3], [1, -2]))
    assert random.split(jax.random.PRNGKey(0)).dtype == tfops.uint32


def test_a_masked_class_is_never_drawn():
    logits = np.random.default_rng(0).standard_normal((1, 50_257), np.float32)
    logits[:, ::2] = -np.inf
    assert (random.stateless_categorical(logits, 10**6, [1, 2]) % 2).all()


def test_classes_too_unlikely_for_a_float32_sum_are_drawn():
    """They follow a likely one, and together have a chance of 1%."""
    count = 2**20
    logits = np.float32([[0, *[np.log(0.01 / 0.99 / count)] * count]])
    rare = (draws := np.asarray(random.stateless_categorical(logits, 10**6, [1, 2])))[draws > 0]
    assert stats.binomtest(len(rare), 10**6, 0.01).pvalue > 1e-3
    assert stats.chisquare(np.bincount(rare % 64)).pvalue > 1e-3


def test_logits_that_are_not_finite_are_passed_over_as_in_tensorflow(tf):
    logits = np.float32([[0, np.inf, 1], [np.nan, 0, 1], [-np.inf] * 3, [3e38, -3e38, np.nan]])
    ours, theirs = (
        np.asarray(r.stateless_categorical(logits, 99, [1, 2])) for r in (random, tf.random)
    )
    assert [*map(set, ours)] == [*map(set, theirs)]


def check_distribution(values, distribution):
    """Counts the values between the quantiles, which go far into the tails."""
    levels = [1e-4, 1e-3, *np.linspace(0.01, 0.99, 30), 1 - 1e-3, 1 - 1e-4]
    edges = distribution.mean() + distribution.std() * stats.norm.ppf(levels)
    edges = np.unique(np.floor(edges[edges > 0]).astype(values.dtype)).astype(float)
    expected = np.diff([0, *distribution.cdf(edges), 1]) * len(values)
    found = np.bincount(np.searchsorted(edges, values.astype(float)), minlength=len(expected))
    assert stats.chisquare(found, expected).pvalue > 1e-4


MANY = 200_000


@pytest.mark.long
def test_poisson_at_every_scale(x64):
    rates = np.float32([3, 999, 1001.5, 3e4, 1e6, 1e8, 2e9])
    draws = np.asarray(random.stateless_poisson([MANY, len(rates)], [1, 2], rates))
    for values, rate in zip(draws.T, rates.tolist(), strict=True):
        check_distribution(values, stats.poisson(rate))
    assert 0.49 < np.mean(draws[:, -1] % 2) < 0.51


@pytest.mark.long
def test_binomial_at_every_scale(x64):
    counts = np.int32([999, 1001, 10**6, 10**9, 10**9, 2**31 - 1, 2**24 + 1, 10**8 + 1])
    chances = np.float32([0.5, 0.011, 0.3, 5e-9, 4e-8, 0.6, 1 - 2**-20, 1 - 2**-24])
    draws = np.asarray(random.stateless_binomial([MANY, len(counts)], [1, 2], counts, chances))
    for values, count, chance in zip(draws.T, counts.tolist(), chances.tolist(), strict=True):
        assert values.max() <= count
        failures = chance > 0.5
        rare = stats.binom(count, 1 - chance if failures else chance)
        check_distribution(count - values if failures else values, rare)
    same(random.stateless_binomial([2], [1, 2], 2**24 + 1, [0.0, 1.0]), np.int32([0, 2**24 + 1]))


@pytest.mark.long
def test_gamma_at_every_scale():
    alphas = np.float32([300, 9e3, 2e4, 1e6, 1e8])
    draws, slopes = jax.jvp(
        lambda alpha: random.stateless_gamma([MANY, len(alphas)], [1, 2], alpha),
        [alphas],
        [np.ones_like(alphas)],
    )
    for values, alpha in zip(np.asarray(draws).T, alphas.tolist(), strict=True):
        check_distribution(values, stats.gamma(alpha))
    np.testing.assert_allclose(np.mean(slopes, 0, float), 1, 0.01)


@pytest.mark.heavy
def test_a_traced_mean_that_the_result_cannot_hold_gives_the_missing_value():
    events = jax.jit(lambda rates: random.stateless_poisson([3], [1, 2], rates))
    same(events(np.float32([1e10, np.inf, 0])), np.int32([-(2**31), -(2**31), 0]))
    heads = jax.jit(lambda probs: random.stateless_binomial([3], [1, 2], 1e10, probs))
    same(heads(np.float32([0.4, 0.9, 0])), np.int32([-(2**31), -(2**31), 0]))

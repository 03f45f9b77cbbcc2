"""The gradient's value and accuracy, by each strategy and the portable sum."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import tfops
from support import both_modes, cpu_mesh, same
from tfops._kernels import cpu, portable
from tfops._kernels.cpu import Strategy
from tfops._kernels.source import Source
from tfops._kernels.tiling import Tiling

pytestmark = pytest.mark.cpu

# Roundings allowed, of the sum of the terms' magnitudes. One rounding is half an epsilon.
ROUNDINGS = {"float16": 1, "bfloat16": 1, "float32": 4}

# The folds for float32, each as its slices per axis.
FOLDS = {
    Tiling((3, 40), (1, 1)): [],
    Tiling((2, 40), (7, 1)): [(7, 1)],
    Tiling((2, 3), (3, 5)): [(3, 5)],
    Tiling((2, 3), (4, 4)): [(4, 1), (1, 4)],
    Tiling((2, 3), (16, 16)): [(8, 1), (2, 16)],
    Tiling((3,), (52,)): [(13,), (4,)],
    Tiling((3, 2), (97, 2)): [(12, 1), (8, 1), (1, 2)],
    Tiling((2, 3), (1009, 1)): [(15,), (22,), (3,)],
    Tiling((99, 1), (1, 1024)): [(1, 15), (1, 17), (1, 4)],
    Tiling((60, 1), (1, 63)): [(1, 9), (1, 7)],
}

# How the cotangent is made from an argument.
MAKERS = {Source.STORED: lambda g: g, Source.CHEAP: lambda g: g * g, Source.COSTLY: jnp.sin}
CHOICES = [
    (Tiling((1, 512), (1000, 1)), "float32", Source.STORED, Strategy.XLA),
    (Tiling((9999, 1, 3), (1, 48, 1)), "float32", Source.STORED, Strategy.FOLD),
    (Tiling((9999, 1, 3), (1, 48, 1)), "bfloat16", Source.COSTLY, Strategy.STORE),
    (Tiling((9999, 1, 3), (1, 48, 1)), "float32", Source.COSTLY, Strategy.XLA),
    (Tiling((2, 3), (9, 9)), "float32", Source.STORED, Strategy.XLA),
    (Tiling((2, 3), (9, 9)), "bfloat16", Source.COSTLY, Strategy.FOLD),
    (Tiling((1, 512), (1000, 1)), "bfloat16", Source.STORED, Strategy.FOLD),
    (Tiling((1, 512), (1000, 1)), "float32", Source.CHEAP, Strategy.XLA),
    (Tiling((9, 1, 512), (1, 48, 1)), "float32", Source.CHEAP, Strategy.FOLD),
    (Tiling((9, 1, 4096), (1, 7, 1)), "float32", Source.STORED, Strategy.FOLD),
    (Tiling((999, 1, 1), (1, 16, 16)), "float32", Source.STORED, Strategy.XLA),
    (Tiling((999, 1, 1, 1, 1), (1, 4, 4, 4, 4)), "float32", Source.STORED, Strategy.FOLD),
]


@st.composite
def tilings(draw):
    rank = draw(st.integers(1, 4))
    shape = tuple(draw(st.sampled_from([1, 1, 2, 3, 33])) for _ in range(rank))
    multiples = []
    for _ in shape:
        most = max(1, min(100_000, 500_000 // math.prod(shape)) // math.prod(multiples))
        multiples.append(min(most, draw(st.integers(1, 17) | st.integers(1, most))))
    return Tiling(shape, tuple(draw(st.permutations(multiples))))


def exact_sum(g, tiling):
    grid = [n for pair in zip(tiling.multiples, tiling.shape, strict=True) for n in pair]
    return g.reshape(grid).sum(tuple(range(0, len(grid), 2)), dtype=g.dtype)


def cotangents(tiling, dtype):
    """Noise, terms of one sign, and equal terms, whose errors all lean one way."""
    rng = np.random.default_rng(0)
    equal = np.tile(rng.uniform(0.05, 0.6, tiling.shape), tiling.multiples)
    noise = rng.standard_normal(tiling.tiled_shape)
    return [g.astype(dtype) for g in (noise, np.abs(noise) / 2, equal)]


def assert_accurate(gradient, tiling, dtype):
    for g in cotangents(tiling, dtype):
        result, terms = np.asarray(gradient(g)), g.astype(np.float64)
        assert result.dtype == dtype
        rounding = float(jnp.finfo(dtype).eps) / 2 * exact_sum(np.abs(terms), tiling)
        error = np.abs(result.astype(np.float64) - exact_sum(terms, tiling))
        assert (error <= ROUNDINGS[dtype] * rounding).all(), (error / rounding).max()


def summing(tiling, strategy):
    return jax.jit(lambda g: cpu.sum_by(strategy, g, tiling))


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("tiling", FOLDS, ids=str)
def test_each_kind_of_fold(tiling):
    assert cpu.folds_for(tiling, tfops.float32)[1] == FOLDS[tiling]
    for dtype in ROUNDINGS:
        assert_accurate(summing(tiling, Strategy.FOLD), tiling, dtype)
    assert_accurate(summing(tiling, Strategy.STORE), tiling, "bfloat16")


@pytest.mark.parametrize(("tiling", "dtype", "source", "strategy"), CHOICES, ids=str)
def test_the_choice_is_what_a_cpu_runs(tiling, dtype, source, strategy):
    def sums(platform):
        g = jax.ShapeDtypeStruct(tiling.tiled_shape, dtype)
        traced = jax.jit(lambda g: tfops.tile_grad(MAKERS[source](g), tiling.multiples)).trace(g)
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        return text.count("stablehlo.reduce("), text.count("stablehlo.while(")

    assert cpu.choose(tiling, jnp.dtype(dtype), source) is strategy
    loops = len(cpu.folds_for(tiling, jnp.dtype(dtype))[1]) + (strategy is Strategy.STORE)
    assert sums("cpu") == ((1, 0) if strategy is Strategy.XLA else (0, loops))
    assert sums("tpu") == (1, 0)


def test_a_sum_of_three_copies_is_left_to_fuse():
    g = jax.ShapeDtypeStruct((9999, 3), "float32")
    text = jax.jit(lambda g: tfops.tile_grad(g, [1, 3])).lower(g).as_text()
    assert (text.count("stablehlo.add"), text.count("stablehlo.while")) == (2, 0)


def test_the_sum_after_upsampling_is_stored():
    g = jax.ShapeDtypeStruct((64, 2, 64, 2, 32), "float32")
    text = jax.jit(lambda g: tfops.tile_grad(g, [1, 2, 1, 2, 1])).lower(g).as_text()
    assert text.count("stablehlo.while") == 1


@given(tilings())
@example(Tiling((9999, 1), (1, 3)))
@example(Tiling((1, 512), (1000, 1)))
@example(Tiling((40, 1), (1, 100_000)))
@example(Tiling((1, 3), (100_000, 1)))
def test_float32_is_within_four_roundings_or_is_what_jax_gives(tiling):
    def gradient(tile):
        x = jax.ShapeDtypeStruct(tiling.shape, "float32")
        return jax.jit(lambda g: jax.linear_transpose(lambda x: tile(x, tiling.multiples), x)(g)[0])

    if cpu.choose(tiling, tfops.float32) is Strategy.XLA:
        ours, theirs = gradient(tfops.tile), gradient(jnp.tile)
        for g in cotangents(tiling, "float32"):
            same(ours(g), theirs(g))
    else:
        assert_accurate(gradient(tfops.tile), tiling, "float32")


@given(tilings(), st.sampled_from(["int8", "uint32", "int4"]))
def test_integers_are_exact(tiling, dtype):
    g = np.random.default_rng(0).integers(0, 8, tiling.tiled_shape)
    same(tfops.tile_grad(g.astype(dtype), tiling.multiples), exact_sum(g, tiling).astype(dtype))


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", ROUNDINGS)
@given(tiling=tilings())
@example(tiling=Tiling((33,), (99_991,)))
@example(tiling=Tiling((40, 1), (1, 100_000)))
@example(tiling=Tiling((999, 1), (1, 63)))
@example(tiling=Tiling((600, 1), (1, 1023)))
def test_accuracy_of_folds(dtype, tiling):
    assert dtype == "float32" or cpu.choose(tiling, jnp.dtype(dtype)) is Strategy.FOLD
    assert_accurate(summing(tiling, Strategy.FOLD), tiling, dtype)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", ROUNDINGS)
def test_accuracy_among_several_devices(dtype):
    tiling = Tiling((64,), (100_000,))
    gradient = jax.jit(lambda g: cpu.sum_tiles(g, tiling=tiling, devices=4))
    mesh = cpu_mesh(4, jax.sharding.AxisType.Auto)
    sharding = jax.NamedSharding(mesh, jax.P("x"))
    assert_accurate(gradient, tiling, dtype)
    assert_accurate(
        lambda g: tfops.tile_grad(jax.device_put(g, sharding), [100_000]), tiling, dtype
    )


@pytest.mark.heavy
@given(tilings(), st.sampled_from([2, 4, 6, 8]))
@example(Tiling((1, 999), (60, 1)), 4)
@example(Tiling((1, 999), (4, 1)), 4)
def test_accuracy_of_the_shares_of_several_devices(tiling, devices):
    gradient = jax.jit(lambda g: cpu.sum_tiles(g, tiling=tiling, devices=devices))
    assert_accurate(gradient, tiling, "float32")


@pytest.mark.parametrize("dtype", ROUNDINGS)
@pytest.mark.parametrize("tiling", [Tiling((3, 5), (300, 301)), Tiling((4096,), (128,))], ids=str)
def test_the_portable_sum_on_the_default_platform(tiling, dtype):
    """It rounds a narrow float once. In float32 it is XLA's own sum, and no better."""
    gradient = jax.jit(lambda g: portable.sum_tiles(g, tiling=tiling))
    with jax.default_device(jax.devices()[0]):
        if dtype != "float32":
            return assert_accurate(gradient, tiling, dtype)
        for g in cotangents(tiling, dtype):
            # The textbook bound: a rounding for each addition in a chain.
            exact, size = (exact_sum(x.astype(np.float64), tiling) for x in (g, np.abs(g)))
            assert (np.abs(gradient(g) - exact) <= math.prod(tiling.multiples) * size / 2**24).all()


@both_modes
def test_narrow_gradients_do_not_stall(mode):
    def total(make):
        return mode(jax.grad(lambda x: make(x).astype(np.float32).sum()))

    assert total(lambda x: tfops.tile(x, [3000]))(np.ones(2, "float16")).tolist() == [3000, 3000]
    assert total(lambda v: tfops.fill([48, 64], v))(np.ones((), "bfloat16")) == 3072


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 10**6)), min_size=1, max_size=5))
def test_the_plan_grows_with_the_log_of_the_multiples(axes):
    tiling = Tiling(*zip(*axes, strict=True))
    folds = cpu.folds_for(tiling, tfops.float32)[1]
    assert len(folds) <= math.log2(math.prod(tiling.multiples))
    assert all(math.prod(slices) <= 32 for slices in folds)


@pytest.mark.parametrize("multiples", [(2, 1, 1), (4, 4, 1), (4, 4, 4), (2, 97, 1), (5, 5, 5)])
def test_temporaries_stay_below_half_the_cotangent(multiples):
    g = jax.ShapeDtypeStruct([40 * count for count in multiples], "bfloat16")
    compiled = jax.jit(lambda g: tfops.tile_grad(g, multiples)).lower(g).compile()
    assert compiled.memory_analysis().temp_size_in_bytes <= g.size

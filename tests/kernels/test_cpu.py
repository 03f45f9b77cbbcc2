"""The gradient's value and accuracy, through every branch of the plan and the portable sum."""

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
from tfops._kernels.cpu import Fold, Reduce, Store
from tfops._kernels.source import Source
from tfops._kernels.tiling import Tiling

pytestmark = pytest.mark.cpu

# Roundings allowed, of the sum of the terms' magnitudes. One rounding is half an epsilon.
ROUNDINGS = {"float16": 1, "bfloat16": 1, "float32": 4}

# The passes for float32, each fold as its slices per axis.
BRANCHES = {
    Tiling((3, 40), (1, 1)): [],
    Tiling((2, 40), (7, 1)): [(7, 1)],
    Tiling((2, 3), (3, 5)): [(3, 5)],
    Tiling((2, 3), (4, 4)): [(4, 1), (1, 4)],
    Tiling((2, 3), (16, 16)): [(8, 1), (2, 16)],
    Tiling((3,), (52,)): [(13,), (4,)],
    Tiling((3, 2), (97, 2)): [(12, 1), (8, 1), (1, 2)],
    Tiling((2, 3), (1009, 1)): [(15,), (22,), (3,)],
    Tiling((2000, 1, 1), (1, 6, 7)): [Reduce((1, 42))],
    Tiling((999, 1), (3, 40)): [Reduce((1, 40)), (3, 1)],
    Tiling((99, 1), (1, 1024)): [(1, 15), (1, 17), (1, 4)],
    Tiling((60, 1), (1, 63)): [(1, 9), (1, 7)],
    Tiling((3, 1, 300), (1, 96, 1)): [Reduce((1, 96, 1))],
    Tiling((1, 256), (1000, 1)): [Reduce((125, 1)), Reduce((8, 1), in_float64=True)],
    Tiling((1, 1, 256), (24, 20, 1)): [Reduce((6, 20, 1)), Reduce((4, 1, 1), in_float64=True)],
}

# The first pass for a float32 cotangent that is still to be computed.
FIRST_PASSES = {
    (Source.CHEAP, Tiling((3, 1, 300), (1, 96, 1))): Fold((1, 12, 1)),
    (Source.CHEAP, Tiling((999, 1, 3), (1, 48, 1))): Fold((1, 12)),
    (Source.CHEAP, Tiling((9, 1, 64), (1, 197, 1))): Fold((1, 14, 1)),
    (Source.BROADCAST, Tiling((999, 1, 3), (1, 48, 1))): Store(),
    (Source.BROADCAST, Tiling((99, 1, 64), (1, 48, 1))): Fold((1, 12, 1)),
    (Source.COSTLY, Tiling((999, 1, 3), (1, 48, 1))): Reduce((1, 48, 1)),
    (Source.COSTLY, Tiling((999, 1, 20), (1, 4, 1))): Reduce((1, 4, 1)),
    (Source.COSTLY, Tiling((9, 1, 64), (1, 128, 1))): Reduce((1, 128, 1)),
    (Source.COSTLY, Tiling((20, 30, 3), (9, 40, 1))): Reduce((1, 40, 1)),
    (Source.COSTLY, Tiling((9, 1, 64), (1, 197, 1))): Reduce((1, 197, 1), in_float64=True),
}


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


def summing(tiling, source):
    return jax.jit(lambda g: cpu.sum_tiles(g, tiling=tiling, devices=1, source=source))


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("tiling", BRANCHES, ids=str)
def test_each_branch(tiling):
    _, passes = cpu.plan(tiling, tfops.float32)
    assert [getattr(each, "slices", each) for each in passes] == BRANCHES[tiling]
    for dtype in ROUNDINGS:
        assert_accurate(lambda g: tfops.tile_grad(g, tiling.multiples), tiling, dtype)


@pytest.mark.parametrize("tiling", [tiling for tiling in BRANCHES if BRANCHES[tiling]], ids=str)
def test_the_plan_is_what_a_cpu_runs(tiling):
    def sums(platform):
        g = jax.ShapeDtypeStruct(tiling.tiled_shape, "float32")
        traced = jax.jit(lambda g: tfops.tile_grad(g, tiling.multiples)).trace(g)
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        return text.count("stablehlo.reduce("), text.count("stablehlo.while(")

    reductions = sum(isinstance(step, Reduce) for step in BRANCHES[tiling])
    assert sums("cpu") == (reductions, len(BRANCHES[tiling]) - reductions)  # A loop ends a fold.
    assert sums("tpu") == (1, 0)


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize(("source", "tiling"), FIRST_PASSES, ids=str)
def test_each_source(source, tiling):
    first = cpu.plan(tiling, tfops.float32, source)[1][0]
    assert (type(first), first) == (
        type(FIRST_PASSES[source, tiling]),
        FIRST_PASSES[source, tiling],
    )
    g = jax.ShapeDtypeStruct(tiling.tiled_shape, "float32")
    loops = [
        eqn for eqn in summing(tiling, source).trace(g).jaxpr.eqns if "while" in eqn.primitive.name
    ]
    assert any(eqn.outvars[0].aval.size == g.size for eqn in loops) == isinstance(first, Store)
    for dtype in ("float32", "bfloat16"):
        assert_accurate(summing(tiling, source), tiling, dtype)


@given(tilings())
@example(Tiling((1, 2**14), (128, 1)))
@example(Tiling((1, 50_000), (64, 1)))
@example(Tiling((2, 3, 2, 3, 2, 33), (2, 3, 2, 3, 2, 3)))
def test_accuracy_of_a_costly_cotangent(tiling):
    assert_accurate(summing(tiling, Source.COSTLY), tiling, "float32")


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
def test_accuracy(dtype, tiling):
    assert_accurate(lambda g: tfops.tile_grad(g, tiling.multiples), tiling, dtype)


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
    folds = [step for step in cpu.plan(tiling, tfops.float32)[1] if isinstance(step, Fold)]
    assert len(folds) <= math.log2(math.prod(tiling.multiples))
    assert all(math.prod(fold.slices) <= 32 for fold in folds)


@pytest.mark.parametrize("multiples", [(2, 1, 1), (4, 4, 1), (4, 4, 4), (2, 97, 1), (5, 5, 5)])
def test_temporaries_stay_below_half_the_cotangent(multiples):
    g = jax.ShapeDtypeStruct([40 * count for count in multiples], "bfloat16")
    compiled = jax.jit(lambda g: tfops.tile_grad(g, multiples)).lower(g).compile()
    assert compiled.memory_analysis().temp_size_in_bytes <= g.size

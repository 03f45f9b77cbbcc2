"""Pairwise distances are taken in blocks, so that their gradient stores no differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import cpu_mesh
from tfops._untile.rules import pairwise

pytestmark = [pytest.mark.cpu, pytest.mark.usefixtures("quick_compiles")]

N, M, WIDTH = 101, 40, 64
RNG = np.random.default_rng(0)
A, B = (RNG.standard_normal((n, WIDTH), np.float32) for n in (N, M))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(pairwise, "_MANY", 2**16)
    monkeypatch.setattr(pairwise, "_BLOCK", 2**13)


def grid(a, b):
    return jnp.tile(a[:, None], [1, len(b), 1]), tfops.tile(b[None], [len(a), 1, 1])


def squared(x, y):
    return ((x - y) ** 2).sum(-1)


def with_its_differences(a, b):
    differences = jnp.subtract(*grid(a, b))
    return (differences / (1 + (differences**2).sum(-1, keepdims=True))).sum(1)


BLOCKED = {
    "squared": lambda a, b: squared(*grid(a, b)),
    "the longer set second": lambda a, b: squared(*grid(b, a)),
    "absolute": lambda a, b: jnp.abs(jnp.subtract(*grid(a, b))).mean(-1),
    "cubed and squared": lambda a, b: jnp.square(jnp.subtract(*grid(a, b)) ** 3).mean(-1),
    "norm": lambda a, b: jnp.linalg.norm(jnp.subtract(*grid(a, b)), axis=-1),
    "tfops": lambda a, b: tfops.reduce_sum(tfops.math.squared_difference(*grid(a, b)), 2),
    "one side broadcasts": lambda a, b: squared(grid(a, b)[0], b),
    "flat pairs": lambda a, b: squared(jnp.repeat(a, M, axis=0), jnp.tile(b, [N, 1])),
    "vmap": lambda a, b: jax.vmap(lambda a: squared(*grid(a, b)))(jnp.stack([a, 2 * a])),
    "a shared batch": lambda a, b: squared(
        jnp.tile(a[:100].reshape(2, 50, 1, WIDTH), [1, 1, 20, 1]),
        jnp.tile(b.reshape(2, 1, 20, WIDTH), [1, 50, 1, 1]),
    ),
    "in a loop": lambda a, b: jax.lax.scan(
        lambda b, _: (b + squared(*grid(a, b)).mean(0)[:, None] / 100, None), b, length=2
    )[0],
}
AS_WRITTEN = {
    "differences needed again": with_its_differences,
    "summed over the pairs": lambda a, b: (jnp.subtract(*grid(a, b)) ** 2).sum(1),
    "bfloat16": lambda a, b: squared(*grid(a.astype("bfloat16"), b.astype("bfloat16"))),
    "short vectors": lambda a, b: squared(*grid(a.reshape(-1, 8), b.reshape(-1, 8))),
    "few pairs": lambda a, b: squared(*grid(a[:20], b[:20])),
    "no tile": lambda a, b: squared(a[:, None], b),
}


def step(function):
    def loss(a, b):
        y = function(a, b)
        return jnp.mean(y * jnp.linspace(1, 2, y.size).reshape(y.shape))

    return jax.jit(jax.value_and_grad(loss, (0, 1)))


@pytest.mark.parametrize("function", BLOCKED.values(), ids=BLOCKED)
@pytest.mark.heavy
def test_the_gradient_is_the_same_and_stores_no_differences(function):
    untiled = step(tfops.untile(function)).lower(A, B).compile()
    assert untiled.memory_analysis().temp_size_in_bytes < N * M * WIDTH * 4 / 3
    for x, y in zip(*(jax.tree.leaves(f(A, B)) for f in (untiled, step(function))), strict=True):
        np.testing.assert_allclose(x, y, rtol=0, atol=1e-5 * abs(y).max())


@pytest.mark.parametrize("function", AS_WRITTEN.values(), ids=AS_WRITTEN)
def test_where_blocks_would_not_pay_the_program_stays(function):
    programs = {step(f).lower(A, B).as_text() for f in (function, tfops.untile(function))}
    assert len(programs) == 1


@pytest.mark.parametrize(
    "transform",
    [lambda f: f, jax.grad, lambda f: jax.grad(f, 1)],
    ids=["no gradient", "by the first set", "by the second"],
)
def test_a_single_sum_needs_no_blocks(transform):
    def loss(a, b):
        return jnp.exp(-BLOCKED["absolute"](a, b)).sum()

    plain, untiled = (jax.jit(transform(f)).lower(A, B) for f in (loss, tfops.untile(loss)))
    assert untiled.compile().cost_analysis() == plain.compile().cost_analysis()
    np.testing.assert_array_equal(untiled.compile()(A, B), plain.compile()(A, B))


def test_near_points_and_special_values_keep_their_distances():
    a, b = A + 1e4, B + 1e4
    b[0], a[1, 0], a[2, 0], b[2, 0] = a[0], np.nan, np.inf, np.inf
    function = BLOCKED["squared"]
    np.testing.assert_allclose(jax.vjp(tfops.untile(function), a, b)[0], function(a, b), rtol=1e-5)


def test_forward_mode_and_second_derivatives():
    def curvature(function):
        gradient = jax.grad(lambda a, b: jnp.sqrt(function(a, b)).sum(), (0, 1))
        return jnp.vstack(jax.jit(lambda *args: jax.jvp(gradient, args, args)[1])(A, B))

    function = BLOCKED["cubed and squared"]
    np.testing.assert_allclose(
        curvature(tfops.untile(function)), curvature(function), rtol=1e-3, atol=1e-2
    )


@pytest.mark.parametrize("platform", ["cpu", "cuda", "tpu"])
def test_only_the_cpu_loops(platform):
    exported = jax.export.export(step(tfops.untile(BLOCKED["absolute"])), platforms=[platform])
    assert ("stablehlo.while" in exported(A, B).mlir_module()) == (platform == "cpu")


@pytest.mark.parametrize("spec", [jax.P("x"), jax.P(None, "x")], ids=str)
def test_an_explicit_sharding_stays(spec):
    function = BLOCKED["the longer set second"]
    with jax.set_mesh(cpu_mesh(2, jax.sharding.AxisType.Explicit)):
        args = jax.device_put(A[:100], spec), jax.device_put(B, jax.P())
        result, expected = (
            jax.jit(jax.grad(lambda a, b, f=f: f(a, b).sum(), (0, 1)))(*args)[0]
            for f in (tfops.untile(function), function)
        )
    assert result.sharding.is_equivalent_to(expected.sharding, 2)
    np.testing.assert_allclose(result, expected, atol=1e-3)


def test_explain_tells_the_two_apart():
    blocked = str(tfops.explain(tfops.untile(BLOCKED["squared"]), A, B))
    built = str(tfops.explain(tfops.untile(with_its_differences), A, B))
    assert (blocked.count("taken in blocks"), built.count("built for div")) == (2, 2)

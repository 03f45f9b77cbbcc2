"""Tile's own rule costs no transformation: under each, it gives what `jnp.tile` gives."""

import itertools

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental.jet import jet

import tfops

pytestmark = pytest.mark.usefixtures("quick_compiles")

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)
MULTIPLES = (3, 2)


def disable_jit(f):
    def call(x):
        with jax.disable_jit():
            return f(x)

    return call


def mapped(axis):
    return lambda f: lambda x: jax.vmap(f, axis, axis)(jnp.stack([x, 2 * x], axis))


TRANSFORMATIONS = {
    "jit": jax.jit,
    "grad": lambda f: jax.grad(lambda x: jnp.sin(f(x)).sum()),
    "vjp": lambda f: lambda x: jax.vjp(f, x)[1](f(x))[0],
    "jvp": lambda f: lambda x: jax.jvp(f, (x,), (x * x,))[1],
    "jacfwd": jax.jacfwd,
    "jacrev": jax.jacrev,
    "hessian": jax.hessian,
    "linearize": lambda f: lambda x: jax.linearize(f, x)[1](x),
    "vmap 0": mapped(0),
    "vmap 1": mapped(1),
    "vmap -1": mapped(-1),
    "scan": lambda f: lambda x: lax.scan(lambda c, _: (c * 2, f(c)), x, length=2)[1],
    "checkpoint": jax.checkpoint,
    "disable_jit": disable_jit,
    "jet": lambda f: lambda x: jet(f, (x,), ((x, x * x),))[1][-1],
}
OUTER = ["grad", "jvp", "vmap 1"]
STACKS = [
    *([name] for name in TRANSFORMATIONS),
    *itertools.product(OUTER, ["grad", "linearize", "vmap -1", "scan", "checkpoint"]),
    ("disable_jit", "grad"),
    ("jet", "grad"),
    ("jit", "grad", "grad", "grad"),
    ("jit", "vmap 0", "hessian"),
]


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("names", STACKS, ids=" of ".join)
def test_tile(names):
    def result(tile):
        def f(x):
            return tile(x * x, MULTIPLES) * np.linspace(0, 1, 36, dtype="f").reshape(6, 6)

        for name in reversed(names):
            f = TRANSFORMATIONS[name](f)
        return f(jnp.asarray(X))

    # `jnp.tile` itself has no rule for jet.
    reference = result(lambda x, m: jnp.concatenate([jnp.concatenate([x] * m[0])] * m[1], 1))
    chex.assert_trees_all_close(result(tfops.tile), reference, rtol=1e-4, atol=1e-5)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["grad", "jvp", "vmap 1", "jet", "disable_jit"])
def test_tile_grad(name):
    g = jnp.asarray(np.tile(X, MULTIPLES))
    ours = TRANSFORMATIONS[name](lambda g: tfops.tile_grad(g * g, MULTIPLES))(g)
    reference = TRANSFORMATIONS[name](lambda g: (g * g).reshape(3, 2, 2, 3).sum((0, 2)))(g)
    chex.assert_trees_all_close(ours, reference, rtol=1e-5, atol=1e-6)


def test_each_primitive_transposes_to_the_other():
    def tile(x):
        return tfops.tile(x, MULTIPLES)

    g = np.tile(X, MULTIPLES)
    transposed = jax.linear_transpose(tile, X)
    assert "tfops_tile_grad" in str(jax.make_jaxpr(transposed)(g))
    chex.assert_trees_all_close(transposed(g)[0], 6 * X)
    chex.assert_trees_all_equal(jax.linear_transpose(transposed, g)((X,))[0], g)


def test_eval_shape():
    result = jax.eval_shape(lambda x: tfops.tile(x, [2**20, 2**20]), X)
    assert (result.shape, result.dtype) == ((2**21, 3 * 2**20), np.float32)

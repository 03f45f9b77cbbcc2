"""`untile` changes no value, gradient or dtype of a random program."""

import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import programs
import tfops
from tfops._untile import work

pytestmark = pytest.mark.usefixtures("quick_compiles")

QUICK = int(os.environ.get("TFOPS_EXAMPLES", 2))
SEEDS = [
    *range(QUICK),
    *(pytest.param(n, marks=pytest.mark.heavy) for n in range(QUICK, 30)),
    *(pytest.param(n, marks=pytest.mark.long) for n in range(10_000, 10_120)),
]


@pytest.fixture(autouse=True)
def any_judgement(seed, monkeypatch):
    """Whichever rewrites are kept, the program must be the same."""
    rng = random.Random(seed)
    monkeypatch.setattr(work.Costs, "pays", lambda *_: seed % 3 > 0 or rng.random() < 0.5)


def with_gradient(function):
    def loss(pool):
        results = function(pool)
        weighted = (y * np.cos(np.arange(y.size)).reshape(y.shape) for y in results)
        return sum(jnp.sum(y) for y in weighted), results

    return jax.jit(jax.grad(loss, has_aux=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_and_gradients(seed):
    function = programs.program(seed)
    with jax.enable_x64(True):
        pool = programs.pool("float64")
        found, expected = (with_gradient(f)(pool) for f in (tfops.untile(function), function))
    for x, y in zip(*map(jax.tree.leaves, (found, expected)), strict=True):
        assert (x.shape, x.dtype) == (y.shape, y.dtype)
        np.testing.assert_allclose(x, y, rtol=0, atol=1e-10 * max(1, np.abs(y).max()))


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_types(seed, dtype):
    function, pool = programs.program(seed), programs.pool(dtype)
    found, expected = (
        with_gradient(f).eval_shape(pool) for f in (tfops.untile(function), function)
    )
    assert found == expected

"""A slice or a sum moves ahead of a product, unless something else reads all of that."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tfops
from counting import check, noise
from support import same

pytestmark = pytest.mark.usefixtures("quick_compiles")

STATES, WEIGHTS, BIAS = noise(4, 32, 64), noise(64, 64) / 8, noise(64)


def dense(x):
    return x @ WEIGHTS + BIAS


def block(x):
    return x + dense(jax.nn.gelu(dense(jax.nn.standardize(x))))


PARTS = {
    "the last token": (lambda x: jax.nn.log_softmax(dense(block(x)))[:, -1], 32),
    "a mean": (lambda x: dense(x).mean(1), 32),
    "relu": (lambda x: jax.nn.relu(dense(x))[:, 8:16], 4),
    "softplus": (lambda x: jax.nn.softplus(dense(x))[:, ::4], 4),
    "columns": (lambda x: jnp.tanh(dense(x))[..., :8], 8),
    "two axes": (lambda x: dense(x)[1:, 4], 32),
    "heads": (lambda x: dense(x).reshape(4, 32, 8, 8).swapaxes(1, 2)[:, :, 0], 32),
    "a traced place": (lambda x: lax.dynamic_slice_in_dim(dense(x), x.argmax() % 40, 2, 1), 16),
    "a mask": (lambda x: jnp.where(x[..., :1] > 0, dense(x), 0)[:, 0], 32),
    "one query": (
        lambda x: jnp.einsum("bqd,bkd->bqk", *[jnp.tile(x, [1, 4, 1]) + noise(128, 1)] * 2)[:, 0],
        128,
    ),
    "tfops' ops": (lambda x: tfops.slice(tfops.matmul(x, WEIGHTS), [0, 3, 0], [-1, 1, -1]), 32),
    "in a loop": (lambda x: lax.map(lambda x: dense(x)[0], jnp.stack([x, -x])), 4),
    "a sum of all": (lambda x: (2 * dense(x) - x).sum(), 1000),
    "a sum of columns": (lambda x: (-dense(x) / 3).swapaxes(0, 2).sum(0), 64),
    "a sum of two products": (lambda x: (dense(x) + jnp.sin(x) @ WEIGHTS).sum((0, 1)), 128),
}


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize(("function", "gain"), PARTS.values(), ids=PARTS)
def test_only_what_is_used_is_multiplied(function, gain):
    check(function, STATES, gain=gain, gradient=True)


def both(first, second):
    def function(x):
        y = dense(x)
        return first(y).sum() + second(y).sum()

    return function


WHOLES = {
    "read later": both(lambda y: y[:, -1], jnp.sin),
    "summed and read later": both(lambda y: y.mean(1), jnp.sin),
    "read before": both(jnp.sin, lambda y: y[:, -1]),
    "read by an op with no rule": both(lambda y: y[:, -1], lambda y: jnp.fft.fft(y).real),
    "read in a loop": both(lambda y: y[:, -1], lambda y: lax.map(jnp.sin, y)),
    "sliced in a call": both(jax.jit(lambda y: y[:, -1]), jnp.sin),
    "two halves": both(lambda y: y[:, :16], lambda y: jnp.sin(y[:, 16:])),
    "a softmax along the slice": lambda x: jax.nn.softmax(dense(x), 1)[:, -1],
    "a sum of what is not linear": lambda x: jnp.tanh(dense(x)).sum(1),
    "a weighted sum": lambda x: (dense(x) * x).sum(1),
}


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("function", WHOLES.values(), ids=WHOLES)
def test_a_product_that_is_needed_whole_runs_once(function):
    check(function, STATES, gain=1, gradient=True)


def test_so_does_one_that_is_a_result():
    def function(x):
        y = dense(x)
        return y[:, -1], y

    texts = (jax.jit(f).lower(STATES).as_text() for f in (function, tfops.untile(function)))
    assert len(set(texts)) == 1


def test_a_norm_leaves_its_call_and_its_loop_as_they_were():
    def function(x):
        return lax.map(lambda x: jax.nn.standardize(x + dense(x)), jnp.stack([x, -x]))

    texts = (jax.jit(f).lower(STATES).as_text() for f in (function, tfops.untile(function)))
    assert len(set(texts)) == 1


def test_the_last_product_is_cut_though_its_operand_is_read_later():
    def function(x):
        states = jnp.tanh(dense(x))
        return (states @ noise(64, 640))[:, -1].sum() + states

    check(function, STATES, gain=6)


def test_a_sum_that_is_taken_first_does_not_overflow():
    x, weights = np.full((512, 64), 2.0**120, "f"), np.full((64, 64), 2.0**-120, "f")
    same(jax.jit(tfops.untile(lambda x, w: (x @ w).sum(0)))(x, weights), np.full(64, 2**15, "f"))


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["the last token", "a mean"])
def test_under_other_transformations(name):
    def measure(function):
        second = jax.vmap(jax.grad(lambda x: jnp.sum(jax.jvp(function, [x], [x])[1] ** 2)))
        return jax.jit(second)(np.stack([STATES, -STATES]))

    expected = measure(PARTS[name][0])
    np.testing.assert_allclose(
        measure(tfops.untile(PARTS[name][0])), expected, atol=1e-4 * abs(expected).max()
    )

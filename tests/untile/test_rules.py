"""Each rule fires. If copies were built on the way, the product at the end would cost far more."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tfops
from counting import check, noise
from programs import clipped, placed, straight_through

pytestmark = pytest.mark.usefixtures("quick_compiles")

ROWS, WIDTH = 512, 64


ROW, WEIGHTS, NARROW = noise(1, WIDTH), noise(WIDTH, WIDTH) / 8, noise(ROWS, 1)


SOURCES = {
    "tfops.tile": lambda x: tfops.tile(x, [ROWS, 1]),
    "tfops.repeat": lambda x: tfops.repeat(x, ROWS, 0),
    "tfops.broadcast_to": lambda x: tfops.broadcast_to(x, [ROWS, WIDTH]),
    "tfops.fill": lambda x: tfops.fill([ROWS, WIDTH], x[0, 0]),
    "jnp.tile": lambda x: jnp.tile(x, [ROWS, 1]),
    "jnp.repeat": lambda x: jnp.repeat(x, ROWS, 0),
    "jnp.broadcast_to": lambda x: jnp.broadcast_to(x, [ROWS, WIDTH]),
    "jnp.full": lambda x: jnp.full([ROWS, WIDTH], x[0, 0]),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_each_source(source):
    check(lambda x: source(x) @ WEIGHTS, ROW, gain=100)


def beside(x):
    return jnp.concatenate([NARROW, x[:, 1:]], axis=1)


def twice(step, x):
    return lax.while_loop(lambda state: state[0] < 2, lambda s: (s[0] + 1, step(s[1])), (0, x))[1]


def pooled(x):
    return lax.reduce_window(x, -np.inf, lax.max, (1, 3), (1, 1), "SAME")


ORDER = np.arange(ROWS)[::-1]
PASSING = {
    "elementwise": lambda x: jnp.where(x > 0, jnp.exp(-x), 2 * x + ROW),
    "two tiles": lambda x: x * jnp.repeat(noise(2, WIDTH), ROWS // 2, 0),
    "reshape": lambda x: x.reshape(16, -1, 8, 8).reshape(-1, WIDTH),
    "transpose": lambda x: x.reshape(-1, 8, 8).transpose(2, 0, 1).swapaxes(0, 1).reshape(x.shape),
    "reverse": lambda x: x[::-1, ::-1],
    "slice": lambda x: x[3:-5:2],
    "slice of a concatenation": lambda x: jnp.concatenate([NARROW, x], 1)[:, 1:],
    "split": lambda x: jnp.concatenate(jnp.split(x, 2, 1)[::-1], 1),
    "split of the copies": lambda x: tfops.split(x, [400, -1])[0],
    "stack and unstack": lambda x: jnp.unstack(jnp.stack([x, -x], 1), axis=1)[1],
    "dynamic slice": lambda x: lax.dynamic_slice_in_dim(x, x.argmax(1)[0], 400),
    "dynamic update": lambda x: lax.dynamic_update_slice(x, -x[:, :5], (0, 3)),
    "gather of copies": lambda x: x[ORDER],
    "gather by copies": lambda x: jnp.asarray(WEIGHTS)[x.argmax(1)],
    "concatenation": beside,
    "elementwise on a concatenation": lambda x: jnp.tanh(beside(x) * ROW),
    "reshape of a concatenation": lambda x: beside(x).reshape(4, -1, WIDTH),
    "concatenation of rows": lambda x: jnp.concatenate([ROW * 2, x]),
    "layer norm": jax.nn.standardize,
    "softmax": jax.nn.softmax,
    "softmax over the copies": lambda x: jax.nn.softmax(x, axis=0),
    "variance over the copies": lambda x: x + x.var(0),
    "product": lambda x: x * (1 + x / 999).prod(1, keepdims=True),
    "cumsum": lambda x: x.cumsum(1),
    "sort": jnp.sort,
    "top_k": lambda x: x * lax.top_k(x, 1)[0],
    "pad": lambda x: jnp.pad(x[:, 2:], [(0, 0), (1, 1)]),
    "pooling": pooled,
    "relu": jax.nn.relu,
    "relu on a concatenation": lambda x: jax.nn.relu(beside(x)),
    "a custom_jvp": straight_through,
    "jit": jax.jit(jnp.sin),
    "checkpoint": jax.checkpoint(jnp.sin),
    "cond": lambda x: lax.cond(x[0, 0] > 0, jnp.sin, jnp.zeros_like, x),
    "carried by scan": lambda x: lax.scan(lambda x, _: (jnp.sin(x[ORDER]), None), x, length=2)[0],
    "carried by while_loop": lambda x: twice(jnp.sin, x),
}


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("op", PASSING.values(), ids=PASSING)
def test_copies_pass(op):
    check(lambda x: op(jnp.tile(x, [ROWS, 1])) @ WEIGHTS, ROW, gain=20)


BLOCKING = {
    "a custom_vjp": clipped,
    "a derivative that tells copies apart": placed,
    "an op with no rule": lambda x: jnp.fft.fft(x).real,
    "a mask": lambda x: x * (NARROW > 0),
    "a gather that may fill": lambda x: x.at[ORDER + 1].get(mode="fill", fill_value=0),
}


@pytest.mark.parametrize("op", BLOCKING.values(), ids=BLOCKING)
def test_copies_are_built(op):
    check(lambda x: op(jnp.tile(x, [ROWS, 1])) @ WEIGHTS, ROW, gain=1)


def layer(x):
    return jnp.tanh(x @ WEIGHTS)


def repeatedly(step):
    return lax.scan(lambda state, _: (step(state), None), noise(ROWS, WIDTH), length=2)[0]


NESTED = {
    "jit": jax.jit(layer),
    "checkpoint": jax.checkpoint(layer),
    "cond": lambda x: lax.cond(x[0, 0] > 0, layer, lambda x: layer(-x), x),
    "constant in a scan": lambda x: repeatedly(lambda state: state * layer(x)),
    "scanned over": lambda x: lax.map(layer, x.reshape(2, -1, WIDTH)),
    "constant in a while_loop": lambda x: twice(lambda s: s * layer(x), noise(ROWS, WIDTH)),
    "a custom_jvp": lambda x: (f := jax.custom_jvp(layer)).defjvps(lambda t, *_: t) or f(x),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("op", NESTED.values(), ids=NESTED)
def test_copies_enter(op):
    check(lambda x: op(jnp.tile(x, [ROWS, 1])), ROW, gain=50)


def test_reordered_copies_are_a_constant_of_their_loop():
    def function(x):
        def step(carried, _):
            state, memory = carried
            return (state * layer(memory), memory[ORDER]), None

        return lax.scan(step, (noise(ROWS, WIDTH), jnp.tile(x, [ROWS, 1])), length=2)[0][0]

    check(function, ROW, gain=50)
    assert "gather" not in str(jax.make_jaxpr(tfops.untile(function))(ROW))


CONTRACTIONS = {
    "on the right": lambda x: WEIGHTS @ x.T,
    "on one side": lambda x: noise(32, ROWS) @ x,
    "on both sides": lambda x: x.T @ x,
    "a batch of both": lambda x: x.reshape(-1, 64, 64) @ -x.reshape(-1, 64, 64),
}


@pytest.mark.parametrize("op", CONTRACTIONS.values(), ids=CONTRACTIONS)
def test_products(op):
    check(lambda x: op(jnp.tile(x, [ROWS, 1])), ROW, gain=100)


def largest(function, *args):
    eqns = jax.make_jaxpr(function)(*args).eqns
    return max(y.aval.size for eqn in eqns for y in eqn.outvars)


def test_a_batch_of_copies_becomes_a_free_axis():
    def scores(keys):
        return jnp.einsum("hd,hkd->hk", noise(16, WIDTH), jnp.repeat(keys, 8, axis=0))

    keys = noise(2, ROWS, WIDTH)
    assert largest(tfops.untile(scores), keys) <= keys.size < largest(scores, keys)
    check(scores, keys, gain=1)


@pytest.mark.parametrize("reduce", [jnp.sum, jnp.mean, jnp.max, jnp.any, jax.nn.logsumexp])
def test_a_reduction_reads_no_copies(reduce):
    def function(x):
        return reduce(jnp.tile(x, [10_000, 1]))

    assert largest(tfops.untile(function), ROW) <= WIDTH


def test_a_bias_joins_the_smallest_term():
    def dense(x):
        return beside(jnp.tile(x, [ROWS, 1])) @ WEIGHTS + ROW

    eqns = jax.make_jaxpr(tfops.untile(dense))(ROW).eqns
    sums = [eqn.outvars[0].aval.shape for eqn in eqns if eqn.primitive.name == "add"]
    assert sums == [(1, WIDTH), (ROWS, WIDTH)]


CONVOLUTIONS = {
    "1x1": (1, 1, "SAME", 1),
    "3x3": (3, 1, "SAME", 1),
    "unpadded": (3, 1, "VALID", 1),
    "strided": (4, 2, "SAME", 1),
    "transposed": (4, 1, [(2, 2), (2, 2)], 2),
}


@pytest.mark.parametrize("kind", CONVOLUTIONS.values(), ids=CONVOLUTIONS)
def test_convolutions(kind):
    taps, stride, padding, dilation = kind

    def convolve(label):
        image = jnp.concatenate([noise(1, 32, 30, 1), jnp.tile(label, [1, 32, 30, 1])], axis=-1)
        steps = {"window_strides": [stride] * 2, "lhs_dilation": [dilation] * 2}
        kernel, layouts = noise(taps, taps, 32, 8), ("NHWC", "HWIO", "NHWC")
        return lax.conv_general_dilated(
            image, kernel, padding=padding, dimension_numbers=layouts, **steps
        )

    check(convolve, noise(1, 1, 1, 31), gain=10)


ROWS_OF = noise(ROWS // 2, WIDTH)
TWICE = {
    "stack": lambda x: jnp.stack([x, x]),
    "concatenate": lambda x: jnp.concatenate([x, x]),
    "tfops.stack": lambda x: tfops.stack([x, x], 1),
    "vstack of new axes": lambda x: jnp.vstack([x[None], x[None]]),
    "tile": lambda x: jnp.tile(x, [2, 1]),
    "repeat": lambda x: jnp.repeat(x, 2, 0),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("twice", TWICE.values(), ids=TWICE)
def test_two_copies(twice):
    check(lambda x: layer(layer(twice(x))), ROWS_OF, gain=2, gradient=True)


def test_a_long_concatenation_of_one_array():
    check(lambda x: jnp.concatenate([x] * 512) @ WEIGHTS, ROW, gain=512)


PAIRS = {
    "tiles": lambda a, b: jnp.repeat(a, 32, 0) + jnp.tile(b, [32, 1]),
    "broadcasts and a bias": lambda a, b: a[:, None] + b + ROW,
    "gathers": lambda a, b: jnp.take(a, ORDER % 32, 0) + jnp.take(b, ORDER // 16, 0),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("add", PAIRS.values(), ids=PAIRS)
def test_a_sum_of_tiles_is_two_small_products(add):
    check(lambda x: add(x[:32], x[32:64]) @ WEIGHTS, ROWS_OF, gain=7, gradient=True)


def test_the_terms_of_a_split_product_are_added_while_they_are_small():
    def pairs(cells, places):
        rows = [jnp.repeat(cells, 64, 1), jnp.tile(jnp.repeat(places, 64, 1), [4, 1, 1])]
        columns = [jnp.tile(cells, [1, 64, 1]), jnp.tile(places, [4, 64, 1])]
        return jnp.concatenate([*rows, *columns], -1) @ WEIGHTS

    text = jax.jit(tfops.untile(pairs)).lower(noise(4, 64, 30), noise(1, 64, 2)).as_text()
    assert len(re.findall(r"stablehlo.add .*tensor<\d+x4096x64xf32>", text)) == 1


def test_a_difference_of_close_points_keeps_its_digits():
    check(lambda x: (x[:32, None] - x[32:64]) @ WEIGHTS, ROWS_OF + 1e5, gain=1)

"""Whatever works row by row runs on the table, and the gather comes after it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax
from jax.experimental import checkify

import tfops
from counting import check, noise, saving
from support import same

pytestmark = pytest.mark.usefixtures("quick_compiles")

NODES, EDGES, WIDTH = 32, 1024, 64
TABLE, WEIGHTS = noise(NODES, WIDTH), noise(WIDTH, WIDTH) / 8
ENDS = np.random.default_rng(0).integers(0, NODES, EDGES, np.int32)
OTHER_ENDS = np.random.default_rng(1).integers(0, NODES, EDGES, np.int32)


def in_pairs(x):
    return x.reshape(2, -1, *x.shape[1:])


READS = {
    "x[i]": lambda x, i: x[i],
    "take": lambda x, i: jnp.take(x, i, 0),
    "tfops.gather": tfops.gather,
    "neighbours": lambda x, i: x[i.reshape(NODES, -1)],
    "columns": lambda x, i: x.T[:, i].T,
    "a shared batch": lambda x, i: in_pairs(x)[:, i // 2],
    "take_along_axis": lambda x, i: jnp.take_along_axis(
        in_pairs(x), in_pairs(i)[..., None] // 2, 1
    ),
    "a mapped index": lambda x, i: jax.vmap(lambda i: x[i])(i),
    "a mapped table": lambda x, i: jax.vmap(lambda x, i: x[i])(
        in_pairs(x), i.reshape(2, -1, 8) // 2
    ),
    "two indices": lambda x, i: in_pairs(x)[jnp.arange(2)[:, None], in_pairs(i) // 2],
    "gather_nd": lambda x, i: tfops.gather_nd(in_pairs(x), jnp.stack([i % 2, i // 2], 1)),
    "an uneven repeat": lambda x, i: jnp.repeat(x, i[:NODES], 0, total_repeat_length=EDGES),
    "a constant repeat": lambda x, _: jnp.repeat(x, ENDS[:NODES] + 16, 0),
    "unsigned indices": lambda x, i: x[i.astype("uint8")],
    "a gather of a gather": lambda x, i: x[i[:128]][4 * i],
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_each_way_to_read(read):
    check(lambda x, i: read(x, i) @ WEIGHTS, TABLE, ENDS, gain=7, gradient=True)


def pointwise(x):
    layouts = ("NHWC", "HWIO", "NHWC")
    image, kernel = x.reshape(2, -1, 8, WIDTH), WEIGHTS[None, None]
    return lax.conv_general_dilated(image, kernel, (1, 1), "SAME", dimension_numbers=layouts)


ROW_WISE = {
    "a perceptron": lambda x: jax.nn.relu(x @ WEIGHTS + WEIGHTS[0]),
    "layer norm": jax.nn.standardize,
    "batch norm": lambda x: jax.nn.standardize(x, 0),
    "gates": lambda x: jax.nn.silu(x) * jax.nn.softplus(x),
    "halves": lambda x: jnp.concatenate([-x[:, 32:], x[:, :32]], 1),
    "heads": lambda x: jax.nn.softmax(x.reshape(-1, 4, 16)).swapaxes(1, 2).reshape(x.shape),
    "a tile": lambda x: jnp.tile(x[:, None], [1, 2, 1]),
    "a 1x1 convolution": pointwise,
    "checkpoint": jax.checkpoint(jnp.sin),
    "cond": lambda x: lax.cond(x.sum() > 0, jnp.sin, jnp.cos, x),
    "scan": lambda x: lax.scan(lambda x, _: (jnp.sin(x), None), x, length=2)[0],
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("op", ROW_WISE.values(), ids=ROW_WISE)
def test_rows_pass(op):
    check(lambda x, i: op(x[i]) @ WEIGHTS, TABLE, ENDS, gain=20, gradient=True)


def test_the_ends_of_edges_beside_their_features():
    def messages(x, first, second):
        both = [jnp.take(x, ends, 0) for ends in (first, second)]
        return jnp.concatenate([noise(EDGES, WIDTH), *both], 1) @ noise(3 * WIDTH, WIDTH)

    check(messages, TABLE, ENDS, OTHER_ENDS, gain=2.5, gradient=True)


@pytest.mark.parametrize("read", [READS["take"], jax.jit(READS["x[i]"])], ids=["take", "jit"])
def test_other_indices_are_other_rows(read):
    def products(x, first, second):
        return (read(x, in_pairs(first)) * read(x, in_pairs(second))) @ WEIGHTS

    check(products, TABLE, ENDS, OTHER_ENDS, gain=1)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("mode", [None, "clip", "fill"])
def test_indices_out_of_range_have_the_values_and_gradients_that_they_had(mode):
    def function(arrays, i):
        return jnp.cos(arrays[0].at[i].get(mode=mode, fill_value=0.5)) @ arrays[1]

    check(function, (TABLE, WEIGHTS), 3 * ENDS - 50, gain=20, gradient=True)


def test_a_row_that_is_never_read_does_not_spoil_the_gradient():
    def function(arrays, i):
        x = jnp.take(arrays[0], i, 0)
        return x / jnp.linalg.norm(x, axis=1, keepdims=True) @ arrays[1]

    table = np.vstack([TABLE, np.zeros((1, WIDTH), "f"), np.full((1, WIDTH), np.nan, "f")])
    check(function, (table, WEIGHTS), ENDS, gain=20, gradient=True)


def test_the_gradient_adds_up_a_row_in_float32():
    def total(weights):
        return (jnp.ones((2, WIDTH), "bfloat16")[ENDS % 2] @ weights).astype("float32").sum()

    weights = jnp.ones((WIDTH, WIDTH), "bfloat16")
    assert saving(lambda weights: jnp.sin(total(weights)), weights) > 20
    same(jax.jit(jax.grad(tfops.untile(total)))(weights), EDGES * weights)


def test_as_many_indices_as_rows_are_left_alone():
    check(lambda x, i: x[i] @ WEIGHTS, noise(EDGES, WIDTH), ENDS, gain=1)


CLASSES = noise(500, WIDTH)
ONE_HOTS = {
    "jax.nn.one_hot": lambda w, i: jax.nn.one_hot(i, 500) @ w,
    "tfops.one_hot": lambda w, i: tfops.matmul(tfops.one_hot(i, 500), w),
    "a comparison": lambda w, i: (jnp.arange(500) == i[:, None]).astype(w.dtype) @ w,
    "on the right": lambda w, i: w.T @ jax.nn.one_hot(i, 500, axis=0),
    "an einsum": lambda w, i: jnp.einsum(
        "hvd,btv->bthd", w.reshape(2, 500, -1), jax.nn.one_hot(in_pairs(i), 500)
    ),
}


@pytest.mark.cpu
@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("function", ONE_HOTS.values(), ids=ONE_HOTS)
def test_one_hot_is_a_lookup_with_zeros_out_of_range(function):
    check(function, CLASSES, 17 * ENDS - 9, gain=100, gradient=True)


def test_one_hot_does_not_wrap_a_wide_index():
    with jax.enable_x64(True):
        at = np.int64(ENDS) + 2**32 * (ENDS % 2).astype(np.int64)
        check(lambda w, i: jax.nn.one_hot(i, 500, dtype=w.dtype) @ w, CLASSES, at, gain=100)


@pytest.mark.cpu
def test_one_hot_keeps_the_nan_that_its_zeros_make():
    classes = CLASSES.copy()
    classes[3, 0], classes[400, 1], classes[:2, 2] = np.inf, np.nan, -np.inf
    check(ONE_HOTS["jax.nn.one_hot"], classes, ENDS - 1, gain=100)


@pytest.mark.parametrize(
    "hot",
    [lambda i: i[:, None] == jnp.arange(500) // 2, lambda i: jax.nn.one_hot(i, 500) * 0.9 + 0.001],
    ids=["two hot", "smoothed"],
)
def test_what_only_resembles_one_hot_is_multiplied(hot):
    check(lambda w, i: hot(i).astype(w.dtype) @ w, CLASSES, ENDS, gain=1)


@pytest.mark.parametrize("platform", ["cpu", "tpu"])
def test_only_a_cpu_gives_up_the_product_with_one_hot(platform):
    function = jax.jit(tfops.untile(ONE_HOTS["jax.nn.one_hot"]))
    text = export.export(function, platforms=[platform])(CLASSES, ENDS).mlir_module()
    assert ("dot_general" in text, "stablehlo.gather" in text) == (
        platform == "tpu",
        platform == "cpu",
    )


@pytest.mark.heavy
def test_checkify_still_finds_an_index_that_is_out_of_range():
    function = tfops.untile(lambda rows, at: rows[at] @ noise(64, 64))
    checked = jax.jit(checkify.checkify(function, checkify.index_checks))
    at = np.arange(2000) % 100
    assert checked(noise(100, 64), at)[0].get() is None
    assert "out-of-bounds" in checked(noise(100, 64), at + 5)[0].get()

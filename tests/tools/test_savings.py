"""`tfops.explain` of a function that uses `untile`."""

import inspect
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from programs import clipped

ROW, WEIGHTS = np.ones((1, 64), "f"), np.ones((64, 64), "f")


def model(row, weights, count):
    removed = tfops.tile(row, [count, 1]) @ weights
    copies = jnp.repeat(row, 2 * count, axis=0)
    blocked = clipped(jnp.where(copies > 0, copies, 0.0))
    small = jnp.tile(row[:, :2], [2, 1]) @ weights[:2]
    return jnp.tanh(removed @ weights), blocked @ weights, small, jnp.tile(row, [9, 1])


def line(offset):
    return f"test_savings.py:{inspect.getsourcelines(model)[1] + offset}"


def lines(explanation):
    return [" ".join(text.split()) for text in str(explanation).splitlines()]


def test_leads_with_a_miss_and_lists_the_tiles_by_size():
    found = lines(tfops.explain(tfops.untile(model), ROW, WEIGHTS, count=200))
    assert found[:-2] == [
        "untile(model)",
        "missed up to 99% of the FLOPs that are left: the custom_vjp clipped needs them built, at "
        f"{line(3)}. Give it a custom_jvp, or use a function that JAX can differentiate.",
        f"{line(2)} float32[1, 64] to float32[1, 400, 64]: "
        f"built for the custom_vjp clipped at {line(3)}",
        f"{line(1)} float32[1, 64] to float32[200, 64]: removed",
        f"{line(5)} float32[1, 64] to float32[9, 64]: built, since it is a result",
        "smaller tiles 0 removed, 1 built",
    ]


def test_a_fill_counts_as_small_beside_any_other_tile():
    function = tfops.untile(lambda row: (jnp.tile(row, [999, 1]) * jnp.ones((999, 64))) @ WEIGHTS)
    assert lines(tfops.explain(function, ROW))[2] == "smaller tiles 1 removed, 0 built"


def test_a_tile_that_is_joined_and_then_built_is_not_called_removed():
    def function(row, own):
        return dropped(jnp.concatenate([own, jnp.tile(row, [len(own), 1])], 1))

    found = lines(tfops.explain(tfops.untile(function), ROW, np.ones((9999, 2), "f")))
    assert any("to float32[9999, 64]: built for mul" in text for text in found)


def test_tokens_count_as_their_embeddings_do():
    def function(tokens, row):
        return jnp.tanh(jnp.asarray(WEIGHTS)[jnp.tile(tokens, [8, 1])]), jnp.tile(row, [99, 1])

    found = lines(tfops.explain(tfops.untile(function), np.arange(500)[None] % 64, ROW))
    assert "int32[1, 500] to int32[8, 500]" in found[1]


def test_says_where_removing_a_tile_would_not_pay():
    function = tfops.untile(lambda row: jnp.tile(row, [2, 1]) @ WEIGHTS)
    assert lines(tfops.explain(function, ROW))[1].endswith("where removing it would not pay")


def dropped(x):
    return x * jax.random.bernoulli(jax.random.key(0), 0.9, x.shape) / 0.9


def padded_attention(x):
    x = jnp.concatenate([x, jnp.arange(16.0 * 8 * 64).reshape(16, 8, 64)], 1)
    visible = jnp.tri(72, dtype=bool) & (x[:, None, :, 0] > 0)
    return jax.nn.softmax(jnp.where(visible, x @ x.mT, -1e9)) @ x


OBSTACLES = {
    "dropout makes": dropped,
    "may hide a whole row.*trust_masks=True": padded_attention,
    "may be out of range": lambda x: x[x[0, 0, :16].astype(int)],
    "fft needs them built": lambda x: jnp.fft.fft(x).real,
}


def misses(between, **options):
    def function(x, weights):
        y = between(jnp.tile(x, [16, 1, 1]))
        return jnp.tanh(jnp.tanh(y @ weights) @ weights.T)

    found = tfops.explain(tfops.untile(function, **options), WEIGHTS[None], np.ones((64, 512), "f"))
    return [text for text in lines(found) if text.startswith("missed")]


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("cause", OBSTACLES)
def test_names_what_stops_the_copies(cause):
    (miss,) = misses(OBSTACLES[cause])
    assert re.match(f"missed up to [7-9].% .*{cause}", miss)


@pytest.mark.heavy
def test_the_dearest_miss_comes_first():
    wide = np.ones((64, 2048), "f")
    found = misses(lambda x: dropped(clipped(x) @ wide @ wide.T))
    assert ["clipped" in found[0], "dropout" in found[1]] == [True, True]


@pytest.mark.heavy
def test_nothing_is_missed_where_the_copies_pass_or_must_differ():
    assert not misses(padded_attention, trust_masks=True)
    assert not misses(lambda x: x * jax.random.normal(jax.random.key(0), x.shape))


def test_a_transposed_convolution_does_not_count_its_zeros():
    function = tfops.untile(lambda x, kernel: jax.lax.conv_transpose(x, kernel, [2], "SAME"))
    found = lines(tfops.explain(function, WEIGHTS[None], np.ones((4, 64, 8), "f")))
    assert found[-2].startswith(f"FLOPs {2 * 64 * 4 * 64 * 8:,} before")


@pytest.mark.parametrize("products", [2, 6], ids=["forward", "gradient"])
def test_counts_flops_and_memory_on_shapes_alone(products):
    def loss(row, weights):
        return jnp.tanh(jnp.tile(row, [100_000, 1]) @ weights).sum()

    untiled = jax.jit(tfops.untile(loss))
    function = untiled if products == 2 else jax.grad(untiled, (0, 1))
    types = (jax.ShapeDtypeStruct(x.shape, x.dtype) for x in (ROW, WEIGHTS))
    flops, memory = lines(tfops.explain(function, *types))[-2:]
    before, after = map(int, re.findall(r"\d+", flops.replace(",", "")))
    assert before == pytest.approx(products * 100_000 * 64 * 64, rel=0.05)
    assert after == pytest.approx(products * 64 * 64, rel=0.05)
    if products == 6:  # XLA fuses the whole forward pass.
        assert re.fullmatch(r"temporaries [\d.]+ MB before, [\d.]+ k?B after", memory)


def test_a_tile_in_a_loop_is_listed_once():
    def loop(x):
        step = lambda state, _: (state * jnp.arange(4.0)[:, None] + jnp.tile(x, [4, 1]), None)  # noqa: E731
        return jax.lax.scan(step, jnp.tile(x, [4, 1]), length=3)[0]

    fates = [
        text.split(": ")[1].split(" at ")[0]
        for text in lines(tfops.explain(tfops.untile(loop), ROW))[1:-2]
    ]
    assert fates == ["built for scan", "built for add"]


def test_the_broadcasts_inside_a_jax_function_are_not_listed():
    function = tfops.untile(lambda row, weights: jnp.where(weights > 0, row, weights))
    assert lines(tfops.explain(function, ROW, WEIGHTS))[1] == "tiles none"


def test_a_line_in_a_library_follows_the_line_that_called_it():
    linen = pytest.importorskip("flax.linen")
    layer = linen.Dense(2)
    variables = layer.init(jax.random.key(0), ROW[:, :2])
    function = tfops.untile(lambda row: layer.apply(variables, jnp.tile(row, [2, 1])))
    fate = lines(tfops.explain(function, ROW[:, :2]))[1]
    assert re.search(r"built for dot_general at test_savings.py:\d+ > linear.py:\d+", fate)


def test_names_stay_text():
    def function(x):
        return x

    function.__name__ = "<b>\x1b"
    explanation = tfops.explain(tfops.untile(function), ROW)
    assert lines(explanation)[:2] == ["untile(<b>\\x1b)", "tiles none"]
    assert "untile(&lt;b&gt;" in explanation._repr_html_()


def test_a_function_without_untile_is_refused():
    with pytest.raises(TypeError, match=r"a function that uses tfops\.untile"):
        tfops.explain(jnp.sin, ROW)

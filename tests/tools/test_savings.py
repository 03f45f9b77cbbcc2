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
    copies = jnp.repeat(row, count, axis=0)
    blocked = clipped(jnp.where(copies > 0, copies, 0.0))
    small = jnp.tile(row[:, :2], [2, 1]) @ weights[:2]
    return jnp.tanh(removed @ weights).sum() + blocked.sum() + small.sum(), jnp.tile(row, [3, 1])


def line(offset):
    return f"test_savings.py:{inspect.getsourcelines(model)[1] + offset}"


def lines(explanation):
    return [" ".join(text.split()) for text in str(explanation).splitlines()]


def test_lists_each_tile_with_its_line_and_fate():
    found = lines(tfops.explain(tfops.untile(model), ROW, WEIGHTS, count=200))
    assert found[:-2] == [
        "untile(model)",
        f"{line(1)} float32[1, 64] to float32[200, 64]: removed",
        f"{line(2)} float32[1, 64] to float32[1, 200, 64]: "
        f"built for the custom_vjp clipped at {line(3)}",
        f"{line(4)} float32[1, 2] to float32[2, 2]: "
        f"built for dot_general at {line(4)}, where removing it would not pay",
        f"{line(5)} float32[1, 64] to float32[3, 64]: built, since it is a result",
    ]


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

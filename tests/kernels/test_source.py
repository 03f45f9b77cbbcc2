"""The gradient finds out where its cotangent comes from."""

import jax
import jax.numpy as jnp
import pytest

import tfops
from tfops._kernels import cpu
from tfops._kernels.source import Source

pytestmark = pytest.mark.cpu

G, ROW = jnp.ones((500, 48, 3)), jnp.ones((500, 1, 3))


def summed(g):
    return tfops.tile_grad(g, [1, 48, 1])


SOURCES = {
    "an argument": (lambda g, row: summed(g), Source.STORED),
    "a product": (lambda g, row: summed(jnp.sin(g) @ row[:3, 0]), Source.STORED),
    "arithmetic": (lambda g, row: summed(2 * g + g * g), Source.CHEAP),
    "arithmetic in a call": (lambda g, row: summed(jax.nn.relu(g)), Source.CHEAP),
    "a broadcast": (lambda g, row: summed(g * row), Source.CHEAP),
    "the sine of a smaller array": (lambda g, row: summed(g * jnp.sin(row)), Source.CHEAP),
    "a layer": (lambda g, row: summed(jax.nn.relu(g @ row[:3, 0] + row)), Source.CHEAP),
    "a sine": (lambda g, row: summed(2 * jnp.sin(g)), Source.COSTLY),
    "erfc": (lambda g, row: summed(jax.nn.gelu(g, approximate=False)), Source.COSTLY),
    "a tanh": (lambda g, row: summed(2 * jnp.tanh(g)), Source.COSTLY),
    "a sine in a call": (lambda g, row: summed(jax.jit(lambda g: -jnp.sin(g))(g)), Source.COSTLY),
    "a sine in the caller": (lambda g, row: jax.jit(summed)(jnp.cos(g)), Source.COSTLY),
    "no sine in the caller": (lambda g, row: jax.jit(summed)(g * jnp.cos(row)), Source.CHEAP),
}


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize(("function", "source"), SOURCES.values(), ids=SOURCES)
def test_source(function, source, monkeypatch):
    found, choose = [], cpu.choose
    monkeypatch.setattr(cpu, "choose", lambda *args: found.append(args[2]) or choose(*args))
    jax.clear_caches()
    jax.jit(function).lower(G, ROW)
    assert found == [source]


def test_two_sums_share_one_sine():
    def loss(origins, directions, depths):
        points = tfops.tile(origins, [1, 48, 1]) + tfops.tile(directions, [1, 48, 1]) * depths
        return jnp.mean(jnp.sin(3 * points) ** 2)

    compiled = jax.jit(jax.grad(loss, (0, 1))).lower(ROW, ROW, G).compile().as_text()
    assert compiled.count(" sine(") == compiled.count(" cosine(") == 1

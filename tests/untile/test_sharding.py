"""`untile` on several devices."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import P
from jax.sharding import AxisType

import programs
import tfops
from support import cpu_mesh, same, untiled_for_certain
from tfops._untile.rules import dot

pytestmark = [pytest.mark.cpu, pytest.mark.usefixtures("quick_compiles", "eager_to_rewrite")]

rng = np.random.default_rng(0)
LOCAL, SUMMARY, WEIGHTS = (rng.standard_normal(s, "f") for s in [(8, 12, 3), (8, 1, 5), (8, 4)])
each_tile = pytest.mark.parametrize("tile", [tfops.tile, jnp.tile], ids=["tfops", "jnp"])
each_mesh = pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit], ids=str)


def layer(tile, local, summary, weights):
    both = jnp.concatenate([local, tile(summary, [1, local.shape[1], 1])], axis=-1)
    return jax.nn.relu(both) @ weights


def with_gradient(function):
    def loss(*args):
        return jnp.sum(jnp.sin(y := function(*args))), y

    return jax.jit(jax.grad(loss, (0, 1, 2), has_aux=True))


def check(function, expected_function, *args):
    found, expected = (
        jax.tree.leaves(with_gradient(f)(*args)) for f in (function, expected_function)
    )
    same(found, expected, 256)
    assert found[-1].sharding.is_equivalent_to(expected[-1].sharding, found[-1].ndim)
    assert [*map(jax.typeof, found)] == [*map(jax.typeof, expected)]


def products(function, *args):
    return jax.jit(function).lower(*args).as_text().count("stablehlo.dot_general")


@pytest.mark.heavy_after(1)
@each_tile
@each_mesh
def test_a_sharded_batch(tile, kind):
    def function(*args):
        return layer(tile, *args)

    with jax.set_mesh(cpu_mesh(4, kind)):
        args = *jax.device_put((LOCAL, SUMMARY), P("x")), jnp.asarray(WEIGHTS)
        check(tfops.untile(function), function, *args)
        assert products(tfops.untile(function), *args) == 2


@pytest.mark.heavy_after(1)
@each_mesh
@pytest.mark.parametrize("spec", [P("x"), P(None, "x")], ids=["data", "copies"])
def test_a_tile_that_is_placed(kind, spec):
    mesh = cpu_mesh(4, kind)
    sharding = jax.NamedSharding(mesh, spec)

    def function(local, summary, weights):
        return jnp.exp(tfops.tile(summary, [1, 12, 1], device=sharding)) @ weights[:5]

    with jax.set_mesh(mesh):
        check(tfops.untile(function), function, *map(jnp.asarray, (LOCAL, SUMMARY, WEIGHTS)))


def test_a_jit_keeps_its_shardings():
    sharding = jax.NamedSharding(cpu_mesh(4, AxisType.Auto), P(None, "x"))
    function = jax.jit(lambda *args: layer(jnp.tile, *args), out_shardings=sharding)
    check(untiled_for_certain(function), function, LOCAL, SUMMARY, WEIGHTS)


@pytest.mark.heavy_after(1)
@each_tile
@pytest.mark.parametrize("inside", [True, False], ids=["inside", "outside"])
def test_shard_map(tile, inside):
    def body(*args):
        return jax.lax.pmean(layer(tile, *args), "x")

    mesh = cpu_mesh(4, AxisType.Auto)
    spread = jax.shard_map(mesh=mesh, in_specs=(P("x"), P("x"), P()), out_specs=P())
    untiled = spread(tfops.untile(body)) if inside else tfops.untile(spread(body))
    check(untiled, spread(body), LOCAL, SUMMARY, WEIGHTS)
    assert products(untiled, LOCAL, SUMMARY, WEIGHTS) == 2


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("seed", range(6))
def test_random_programs_on_each_device(seed):
    def total(pool):
        return sum(jnp.sin(y).sum() for y in programs.program(seed)(pool))

    with jax.enable_x64(True), jax.set_mesh(cpu_mesh(4, AxisType.Explicit)):
        pools = jax.device_put(np.outer([1, -1, 0.5, 0.7], programs.pool("float64")), P("x"))
        spread = jax.shard_map(jax.vmap(total), in_specs=P("x"), out_specs=P("x"))
        found, expected = (jax.jit(f)(pools) for f in (tfops.untile(spread), spread))
        np.testing.assert_allclose(found, expected, 1e-9)


def test_a_fault_in_a_rule_loses_only_the_gain(monkeypatch):
    def function(summary):
        return jnp.tile(summary, [1, 12, 1]) @ WEIGHTS[:5]

    monkeypatch.setattr(dot, "bind", None)
    same(jax.jit(tfops.untile(function))(SUMMARY), jax.jit(function)(SUMMARY))


@pytest.mark.heavy
@pytest.mark.parametrize("count", [1, 4], ids=["one prompt", "one for each device"])
def test_answers_stay_on_their_devices(count):
    def function(answers, prompts, weights):
        x = jnp.concatenate([jnp.repeat(prompts, 8 // count, 0), answers], 1)
        return jnp.tanh(x @ weights) @ weights.T

    with jax.set_mesh(cpu_mesh(4, AxisType.Auto)):
        prompts = jax.device_put(LOCAL[:count], P("x") if count > 1 else P())
        args = jax.device_put(LOCAL, P("x")), prompts, jnp.asarray(WEIGHTS[:3])
        check(tfops.untile(function), function, *args)
        text = jax.jit(tfops.untile(function)).lower(*args).compile().as_text()
    assert not re.search("all-gather|all-to-all|collective-permute", text)

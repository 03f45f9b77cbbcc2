"""Every op and its gradient give on several devices what they give on one."""

import itertools
import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import P
from jax.sharding import AxisType

import tfops
from every_op import OPS, over
from support import A, cpu_mesh, same, same_trees
from tfops._tools.checks import usual_dtype
from tfops._tools.trials import all_samples, is_array, trials

pytestmark = [pytest.mark.cpu, pytest.mark.usefixtures("quick_compiles")]

dropout = tfops.nn.experimental.stateless_dropout
both_kinds = pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit], ids=str)


def sharded(x, axis, mesh):
    return jax.device_put(
        x, jax.NamedSharding(mesh, P() if axis is None else P(*[None] * axis, "x"))
    )


def axes_of(x, count):
    """The ways to put an array on so many devices."""
    return [*(axis for axis, n in enumerate(x.shape) if n and n % count == 0), None]


def dtypes_of(op):
    return [usual_dtype(op), *(d for d in (tfops.bfloat16, tfops.string) if d in op.dtypes)]


def collectives(function, *arrays):
    """The type of each array that devices exchange."""
    text = jax.jit(function).lower(*arrays).compile().as_text()
    return re.findall(r"= \(?(\w+\[[\d,]*\]).* (?:all-[a-z-]+|collective-permute)\(", text)


@pytest.mark.long
@over(OPS)
def test_an_explicit_mesh_may_shard_any_axis(op):
    for dtype, mesh in itertools.product(dtypes_of(op), map(cpu_mesh, (2, 3))):
        for trial in trials(op, dtype):
            for axes in itertools.product(*(axes_of(x, mesh.size) for x in trial.arrays)):
                arrays = [*map(partial(sharded, mesh=mesh), trial.arrays, axes)]
                with jax.set_mesh(mesh):
                    assert jax.jit(trial.with_gradient(op.differentiable)).lower(*arrays).out_info


@pytest.mark.long
@over(OPS)
def test_a_sharded_batch_gives_what_one_device_gives(op):
    function, arrays = all_samples(op, dtypes_of(op)[:2])
    expected = jax.jit(function)(*arrays)
    for mesh in (cpu_mesh(2, AxisType.Auto), cpu_mesh(2), cpu_mesh(3)):

        def put(x, mesh=mesh):
            return sharded(x, axes_of(x, mesh.size)[0], mesh)

        with jax.set_mesh(mesh):
            same_trees(jax.jit(function)(*jax.tree.map(put, arrays, is_leaf=is_array)), expected)


@pytest.mark.long
@over(OPS)
def test_each_device_may_have_operands_of_its_own(op):
    def stack(*trees):
        return jax.tree.map(lambda *xs: np.stack(xs), *trees)

    def on_shard(*arrays):
        results = function(*jax.tree.map(lambda x: x[0], arrays))
        return jax.tree.map(lambda y: jnp.asarray(y)[None], results)

    dtypes = dtypes_of(op)[:2]
    function, first = all_samples(op, dtypes)
    second = [trial.arrays for dtype in dtypes for trial in trials(op, dtype, seed=1)]
    expected = stack(*(jax.jit(function)(*arrays) for arrays in (first, second)))
    mesh, both = cpu_mesh(2, AxisType.Auto), stack(first, second)
    mapped = jax.shard_map(on_shard, mesh=mesh, in_specs=P("x"), out_specs=P("x"))
    same_trees(jax.jit(mapped)(*both), expected)
    pmapped = jax.pmap(lambda arrays, _: function(*arrays), devices=[*mesh.devices])
    same_trees(pmapped(both, A(2)), expected)


def test_a_tile_on_auto_axes_within_an_explicit_mesh():
    def add(x, row):
        return x + tfops.tile(row, [2, 1])

    add = jax.jit(jax.sharding.auto_axes(add, out_sharding=P("x")))
    with jax.set_mesh(mesh := cpu_mesh(2)):
        x = sharded(A(2, 3, dtype="f"), 0, mesh)
        gradient = jax.jit(jax.grad(lambda row: (add(x, row) * x).sum()))(jnp.ones((1, 3)))
    same(gradient, np.float32([[3, 5, 7]]))


@pytest.mark.heavy
@both_kinds
def test_dropout_draws_each_shard_where_it_is(kind):
    def loss(x, seed):
        return (dropout(x, 0.5, seed) * x).sum()

    x, seed = A(64, 1024, dtype="f"), np.int32([1, 2])
    expected = jax.grad(loss)(x, seed)
    with jax.set_mesh(mesh := cpu_mesh(4, kind)):
        x, gradient = sharded(x, 0, mesh), jax.jit(jax.grad(loss))
        same(gradient(x, seed), expected)
        assert "[64,1024]" not in gradient.lower(x, seed).compile().as_text().partition("\n")[2]


def test_a_seed_for_each_shard():
    def draw(seeds):
        return tfops.random.stateless_normal([1, 5], seeds[0])

    seeds = np.asarray(tfops.random.split([1, 2], 4))
    mapped = jax.shard_map(draw, mesh=cpu_mesh(4, AxisType.Auto), in_specs=P("x"), out_specs=P("x"))
    same(jax.jit(mapped)(seeds), np.concatenate([draw(seed[None]) for seed in seeds]), 4)


SAMPLERS = {
    "poisson": lambda seed, p: tfops.random.stateless_poisson([3, *p.shape], seed, p),
    "binomial": lambda seed, p: tfops.random.stateless_binomial([3, *p.shape], seed, p, 0.4),
    "binomial by chance": lambda seed, p: tfops.random.stateless_binomial(p.shape, seed, 9, 1 / p),
    "gamma": lambda seed, p: tfops.random.stateless_gamma([3, *p.shape], seed, p, p),
}


@pytest.mark.long
@pytest.mark.parametrize("draw", SAMPLERS.values(), ids=SAMPLERS)
def test_the_parameters_of_a_sampler_may_be_sharded(draw):
    seed, p = np.int32([1, 2]), np.float32([2, 30, 5000, 7])
    expected = draw(seed, p)
    with jax.set_mesh(mesh := cpu_mesh(2)):
        same(jax.jit(draw)(seed, sharded(p, 0, mesh)), expected, 64)
        mapped = jax.shard_map(draw, in_specs=(P(), P("x")), out_specs=P("x"))
        halves = jax.jit(mapped)(seed, sharded(p, 0, mesh))
        by_seed = jax.jit(jax.vmap(mapped, (0, None)))(seed[None], sharded(p, 0, mesh))
    expected = np.concatenate([draw(seed, half) for half in np.split(p, 2)])
    same([halves, np.asarray(by_seed)[0]], [expected] * 2, 64)


X, IDS = A(4, 2, 4, 8, dtype="f"), A(4, 3) % 4
# A call on X, which of X's axes is sharded, and which of the result's then is.
LOCAL = {
    "repeat beside the heads": (lambda x: tfops.repeat(x, 4, axis=1), 2, 2),
    "repeat beside the features": (lambda x: tfops.repeat(x, 4, axis=1), 3, 3),
    "repeat of the batch": (lambda x: tfops.repeat(x, 3, axis=0), 0, 0),
    "uneven repeat": (lambda x: tfops.repeat(x, [1, 2], axis=1), 0, 0),
    "reshape": (lambda x: tfops.reshape(x, [8, 2, 16]), 0, 0),
    "gather": (lambda x: tfops.gather(x, IDS, axis=2), 3, 4),
    "gather by batch": (lambda x: tfops.gather(x, IDS, axis=2, batch_dims=1), 0, 0),
    "gather_nd": (lambda x: tfops.gather_nd(x, IDS[:, :1]), 3, 3),
    "embedding": (lambda x: tfops.gather(A(999, 4), tfops.cast(x, "int32")), 0, 0),
    "a class token": (lambda x: tfops.concat([tfops.zeros([4, 1, 4, 8]), x], 1), 0, 0),
    "stack": (lambda x: tfops.stack([X, x], 1), 2, 3),
}
MIXING = {
    "matmul": (lambda x: tfops.matmul(x, x, transpose_b=True), 3, None),
    "einsum": (lambda x: tfops.einsum("...ij,...kj->k...i", x, x), 2, 0),
    "einsum with no arrow": (lambda x: tfops.einsum("b...j,a...j", x, x), 0, 2),
    "cumsum": (lambda x: tfops.cumsum(x), 0, 0),
    "roll": (lambda x: tfops.roll(x, 1, 3), 3, 3),
    "pad": (lambda x: tfops.pad(x, [[1, 0]] * 4), 0, None),
}


@pytest.mark.heavy
@pytest.mark.parametrize("name", LOCAL | MIXING)
def test_a_result_on_an_explicit_mesh_keeps_what_sharding_it_can(name):
    call, axis, kept = (LOCAL | MIXING)[name]
    x = sharded(X, axis, mesh := cpu_mesh(4))
    with jax.set_mesh(mesh):
        results = [jax.jit(call)(x), call(x)]
        assert bool(collectives(call, x)) == (name in MIXING)
    for result in [*results, call(x), jax.jit(call)(x)]:
        same(result, call(X))
        assert result.sharding.is_equivalent_to(sharded(result, kept, mesh).sharding, result.ndim)


MEETINGS = {
    "add": lambda x, w: x + tfops.tile(w, [16, 1, 1]),
    "multiply": lambda x, w: tfops.multiply(x, tfops.broadcast_to(w, x.shape)),
    "concat": lambda x, w: tfops.concat([tfops.tile(w, [16, 1, 1]), x], 1),
}


@both_kinds
@pytest.mark.parametrize("dtype", ["float32", pytest.param("bfloat16", marks=pytest.mark.heavy)])
@pytest.mark.parametrize("meet", MEETINGS.values(), ids=MEETINGS)
def test_a_tile_that_meets_a_sharded_batch_sends_only_the_small_array(meet, dtype, kind):
    gradient = jax.grad(lambda x, w: jnp.square(meet(x, w)).astype("f").sum(), 1)
    x, w = ((A(n, 3, 5) % 4).astype(dtype) for n in (16, 1))
    expected = jax.jit(gradient)(x, w)
    with jax.set_mesh(mesh := cpu_mesh(4, kind)):
        x = sharded(x, 0, mesh)
        same(jax.jit(gradient)(x, w), expected)
        assert collectives(gradient, x, w) == ["f32[1,3,5]"]

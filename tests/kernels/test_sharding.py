import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import NamedSharding, P
from jax.sharding import AxisType

import tfops
from support import A, run_python, same

COLLECTIVES = r"all-gather|all-reduce|all-to-all|collective-permute|reduce-scatter"


def make_mesh(shape, *types):
    return jax.make_mesh(shape, ("x", "y")[: len(shape)], types, devices=jax.devices("cpu"))


@pytest.fixture(params=[AxisType.Auto, AxisType.Explicit], ids=["auto", "explicit"])
def mesh(request):
    mesh = make_mesh((4,), request.param)
    with jax.set_mesh(mesh):
        yield mesh


def shard(x, mesh, *spec):
    return jax.device_put(x, NamedSharding(mesh, P(*spec)))


def shard_shape(x):
    return x.sharding.shard_shape(x.shape)


def pull_back(f):
    return lambda x: jax.vjp(f, x)[1](jax.tree.map(lambda y: y * y, f(x)))[0]


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(
    ("ours", "reference"),
    [
        (lambda x: tfops.tile(x, [1, 37]), lambda x: jnp.tile(x, (1, 37))),
        (lambda x: tfops.split(x, [1, -1], 1), lambda x: jnp.split(x, [1], 1)),
    ],
    ids=["tile", "split"],
)
def test_an_unsharded_axis_needs_no_communication(mesh, ours, reference):
    x = shard(A(8, 3, dtype="f"), mesh, "x")
    for f, expected in [(ours, reference), (pull_back(ours), pull_back(reference))]:
        assert not re.search(COLLECTIVES, jax.jit(f).lower(x).compile().as_text())
        for result in (f(x), jax.jit(f)(x)):
            same(result, expected(x))
            assert all(shard_shape(y)[0] == 2 for y in jax.tree.leaves(result))


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("copies", [2, 3, 4, 9])
def test_tiling_a_sharded_axis(mesh, copies):
    host = A(12, 2, dtype="f")
    x = shard(host, mesh, "x")

    def tile(x):
        return tfops.tile(x, [copies, 2])

    same([tile(x), jax.jit(tile)(x)], [np.tile(host, (copies, 2))] * 2)
    assert shard_shape(tile(x)) == shard_shape(jax.vjp(tile, x)[0]) == (3 * copies, 4)
    same([pull_back(tile)(x), jax.jit(pull_back(tile))(x)], [2 * copies * host**2] * 2)
    same(tfops.tile_grad(tile(x), [copies, 2]), 2 * copies * host)
    assert shard_shape(tfops.tile_grad(tile(x), [copies, 2])) == (3, 2)


@pytest.mark.parametrize("copies", [2, 101])
def test_no_device_holds_the_whole_result(mesh, copies):
    x = shard(A(4000, 8, dtype="f"), mesh, "x")
    device = x.sharding if mesh.auto_axes else None
    compiled = jax.jit(lambda x: tfops.tile(x, [copies, 1], device=device)).lower(x).compile()
    memory = compiled.memory_analysis()
    assert memory.output_size_in_bytes == x.nbytes * copies // 4
    assert memory.temp_size_in_bytes < x.nbytes * copies
    assert f"[{4000 * copies},8]" not in compiled.as_text()


def test_device_shards_an_unsharded_input(mesh):
    target = NamedSharding(mesh, P("x"))

    def tile(x):
        return tfops.tile(x, [8], device=target)

    for result in (tile(A(3)), jax.jit(tile)(A(3))):
        same(result, np.tile(A(3), 8))
        assert shard_shape(result) == (6,)
    same(jax.jit(jax.vmap(tile))(A(2, 3)), np.tile(A(2, 3), 8))
    same(jax.jit(pull_back(tile))(A(3, dtype="f")), 8 * A(3, dtype="f") ** 2)
    assert [shard_shape(y) for y in tfops.split(A(12), [4, 8], device=target)] == [(1,), (2,)]


def test_a_sharded_gradient_is_rounded_once(mesh):
    terms = np.random.default_rng(0).random((4000, 16)).astype("bfloat16")
    total = tfops.tile_grad(shard(terms, mesh, "x"), [4000, 1])
    same(total, terms.astype("d").sum(0, keepdims=True).astype("bfloat16"))


@pytest.mark.parametrize(
    "types", [(a, b) for a in ("Auto", "Explicit") for b in ("Auto", "Explicit")]
)
@pytest.mark.parametrize("spec", [("x", "y"), (("x", "y"), None)], ids=str)
@pytest.mark.heavy
def test_two_mesh_axes(types, spec):
    mesh = make_mesh((2, 2), *(AxisType[name] for name in types))
    host = A(4, 6, dtype="f")
    with jax.set_mesh(mesh):
        x = shard(host, mesh, *spec)
        for multiples in ([3, 1], [3, 5]):
            result = tfops.tile(x, multiples)
            same(result, np.tile(host, multiples))
            assert shard_shape(result) == x.sharding.shard_shape(result.shape)
            same(tfops.tile_grad(result, multiples), host * np.prod(multiples, dtype="f"))


@pytest.mark.heavy_after(1)
def test_splitting_a_sharded_axis(mesh):
    host = A(16, 2, dtype="f")
    x = shard(host, mesh, "x")

    def split(x):
        return tfops.split(x, [8, 3, 0, 5])

    same([split(x), jax.jit(split)(x)], [np.split(host, [8, 11, 11])] * 2)
    assert [shard_shape(piece)[0] for piece in split(x)] == [2, 3, 0, 5]
    same([pull_back(split)(x), jax.jit(pull_back(split))(x)], [host**2] * 2)
    same([tfops.slice(x, [1, 0], [n, 2]) for n in (3, 8, 0)], [host[1:4], host[1:9], host[:0]])
    same(jax.jit(lambda x, i: tfops.slice(x, [i, 0], [4, 2]))(x, 5), host[5:9])


def test_an_empty_result(mesh):
    x = shard(A(4, 2, dtype="f"), mesh, "x")
    for multiples in ([0, 1], [1, 0]):
        assert tfops.tile(x, multiples).size == 0
        same(jax.jit(pull_back(lambda x, m=multiples: tfops.tile(x, m)))(x), np.zeros((4, 2), "f"))


def test_a_sharded_fill_makes_only_shards(mesh):
    def fill(value):
        return tfops.fill([4000, 10], value, device=NamedSharding(mesh, P("x")))

    memory = jax.jit(fill).lower(1.0).compile().memory_analysis()
    assert memory.output_size_in_bytes == 40_000
    assert memory.temp_size_in_bytes < 1000
    assert shard_shape(fill(2.0)) == (1000, 10)
    assert jax.jit(jax.grad(lambda v: fill(v).sum()))(1.0) == 40_000


@pytest.mark.parametrize("like", [tfops.zeros_like, tfops.ones_like])
def test_like_keeps_the_sharding(mesh, like):
    x = shard(A(8, 3), mesh, "x")
    assert shard_shape(like(x)) == shard_shape(jax.jit(like)(x)) == (2, 3)


def test_sharded_strings(mesh):
    words = [b"a", b"bc", b"", b"d\0"]
    tiled = tfops.tile(shard(tfops.constant(words), mesh, "x"), [3])
    assert tiled.tolist() == words * 3
    assert tiled.sharding.spec[0] == tfops.zeros_like(tiled).sharding.spec[0] == "x"
    assert tfops.split(tiled, [1, -1])[1].tolist() == (words * 3)[1:]


@pytest.mark.heavy_after(1)
def test_shard_map(mesh):
    @jax.shard_map(in_specs=(P("x"), P()), out_specs=P("x"))
    def f(x, token):
        left, right = tfops.split(tfops.tile(x, tfops.fill([2], 20)), 2, axis=1)
        return left * tfops.tile(token, left.shape) + right + tfops.zeros_like(right)

    x, token = shard(A(4, 1, dtype="f"), mesh, "x"), jnp.ones((1, 1))
    same(f(x, token), 2 * np.repeat(A(4, 1, dtype="f"), 20, 0) * np.ones(10, "f"))
    gradients = jax.jit(jax.grad(lambda *args: f(*args).sum(), (0, 1)))(x, token)
    same(gradients, [np.full((4, 1), 400.0), np.full((1, 1), 1200.0)])


def test_impossible_placements_are_refused(mesh):
    with pytest.raises(ValueError, match="does not fit its shape"):
        tfops.zeros([6], device=NamedSharding(mesh, P("x")))
    with pytest.raises(ValueError, match="does not fit its shape"):
        tfops.zeros([], device=NamedSharding(mesh, P("x")))
    inside = jax.shard_map(lambda: tfops.zeros([2], device="cpu:1"), in_specs=(), out_specs=P())
    with pytest.raises(ValueError, match="shard_map"):
        jax.jit(inside)()


def test_reduced_shardings_are_refused():
    with (
        jax.set_mesh(make_mesh((4,), AxisType.Explicit)),
        pytest.raises(ValueError, match="reduced"),
    ):
        tfops.tile(jax.reshard(jnp.ones(4), P(reduced={"x"})), [2])


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
def test_no_mesh_need_be_set(axis_type):
    x = shard(A(8, dtype="f"), make_mesh((4,), axis_type), "x")
    assert (
        shard_shape(tfops.tile(x, [3])) == shard_shape(tfops.ones([24], device=x.sharding)) == (6,)
    )
    assert shard_shape(tfops.tile(jnp.ones(3), [8], device=x.sharding)) == (6,)
    assert [shard_shape(y) for y in tfops.split(x, [4, 1, 3])] == [(1,), (1,), (3,)]
    same(tfops.tile_grad(x, [4]), np.array([12.0, 16.0]))


@pytest.mark.heavy
def test_two_processes_match_one():
    output = run_python("examples/two_processes.py").stdout
    assert output.count("matches the one-process gradient") == 2


def test_pieces_of_a_later_axis_keep_the_sharding_that_fits(mesh):
    x = shard(A(2, 5, 3, 4), mesh, None, None, None, "x")
    pieces = tfops.split(x, [1, 2], 2)
    assert [shard_shape(y) for y in pieces] == [(2, 5, 1, 1), (2, 5, 2, 1)]

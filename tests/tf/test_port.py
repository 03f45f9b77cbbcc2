import collections
import doctest

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P

import tfops
from layer import as_tensorflow, eagerly_and_under_jit, jit, primitives
from support import A, cpu_mesh, run_python, same, untiled_for_certain

t = tfops.tf
X = A(4, 3, dtype="f")


def test_wraps_and_unwraps_through_any_pytree():
    Pair = collections.namedtuple("Pair", "a b")
    other, key = object(), jax.random.key(0)

    def look(tree, *, more):
        assert [type(x) for x in (*tree["pair"], more)] == [t.Tensor] * 3
        assert tree["rest"][:4] == [other, 2, "text", None]
        assert tree["rest"][4] is key
        return Pair(tree["pair"].a + more, {"size": t.size(more), "shape": more.shape})

    tree = {"pair": Pair(X, tfops.constant(["a"])), "rest": [other, 2, "text", None, key]}
    total, rest = tfops.port(look)(tree, more=jnp.ones(3))
    assert isinstance(total, jax.Array)
    assert isinstance(rest["size"], jax.Array)
    assert rest["shape"] == [3]
    same(total, X + 1)


def layer(points, code):
    tiled = t.tile(code[t.newaxis], [t.shape(points)[0], 1])
    return t.tanh(t.concat([points, tiled], -1) @ t.ones([6, 2]) / 64)


def plain_layer(points, code):
    return jnp.tanh(jnp.hstack([points, jnp.tile(code, (len(points), 1))]) @ jnp.ones((6, 2)) / 64)


def on_devices(f):
    return jax.shard_map(f, mesh=cpu_mesh(2), in_specs=(P("x"), P()), out_specs=P("x"))


@pytest.mark.heavy_after(1)
@pytest.mark.cpu
@pytest.mark.parametrize(
    "transform",
    [
        jax.jit,
        jax.jacfwd,
        jax.jacrev,
        jax.checkpoint,
        lambda f: lambda x, code: jax.vmap(f, (None, 0))(x, x),
        lambda f: lambda x, code: jax.export.export(jax.jit(f))(x, code).call(x, code),
        lambda f: (
            lambda x, code: on_devices(f)(
                jax.device_put(x, jax.NamedSharding(cpu_mesh(2), P("x"))), code
            )
        ),
    ],
)
def test_is_a_pure_function_for_any_transformation(quick_compiles, transform):
    same(transform(tfops.port(layer))(X, X[0]), transform(plain_layer)(X, X[0]), 8)


def test_untile_rewrites_it():
    @tfops.port
    def wide(points, code):
        return t.concat([points, t.tile(code, [len(points), 1])], -1) @ t.ones([259, 64])

    arrays = np.ones((1024, 3), "f"), A(1, 256, dtype="f")
    same(untiled_for_certain(wide)(*arrays), wide(*arrays))


def test_operators_add_no_equation():
    def with_operators(x):
        return -(x * x + 1) @ t.transpose(x) > 0

    def with_ops(x):
        y = tfops.negative(tfops.add(tfops.multiply(x, x), 1))
        return tfops.greater(tfops.matmul(y, tfops.transpose(x)), 0)

    assert primitives(tfops.port(with_operators), X) == primitives(with_ops, X)


@pytest.mark.parametrize("random", [False, True])
def test_static_argnames_find_their_positions(random):
    ported = tfops.port(lambda x, count: t.tile(x, [count, 1]), random=random)
    key = [jax.random.key(0)] * random
    assert jax.jit(ported, static_argnames="count")(*key, X, 2).shape == (8, 3)


def test_may_be_nested():
    same(jit(lambda x: t.square(tfops.port(lambda y: y - [1.0])(x)))(X), (X - 1) ** 2)


def test_refuses_what_is_not_a_function_or_a_key():
    with pytest.raises(TypeError, match="must be callable"):
        tfops.port(X)
    for key in (X, 0, jax.random.split(jax.random.key(0))):
        with pytest.raises(TypeError, match="must be one key"):
            tfops.port(t.identity, random=True)(key, X)


@pytest.mark.heavy
def test_the_layer_loads_on_first_use_and_starts_no_backend():
    run_python(
        "-c",
        "import sys, tfops; assert 'tfops._tf' not in sys.modules\n"
        "from tfops import tf, port; import tfops.tf.compat.v1 as v1\n"
        "assert not sys.modules['jax._src.xla_bridge']._backends\n"
        "assert 'tensorflow' not in sys.modules",
    )


def test_the_example_in_ports_docstring_runs():
    """`port` loads on first use, so pytest finds its docstring in no module."""
    names = {"jax": jax, "jnp": jnp, "tf": t, "tfops": tfops}
    example = doctest.DocTestParser().get_doctest(tfops.port.__doc__, names, "port", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


def joined(table):
    return t.concat([*table.values()], 0)


def through_a_loop(table):
    return t.while_loop(lambda i, _: i < 2, lambda i, table: (i + 1, table), (0, table))[1]


WAYS_THROUGH = {
    "port": lambda table: tfops.port(lambda *, table: [table])(table=table)[0],
    "a defaultdict": lambda table: tfops.port(lambda x: x)(collections.defaultdict(list, table)),
    "function": t.function(lambda table: table),
    "jit_compile": t.function(lambda table: table, jit_compile=True),
    "its keywords": lambda table: t.function(lambda **table: table, jit_compile=True)(**table),
    "a signature": t.function(
        lambda table: table, [{"a": t.TensorSpec([1], t.int32), "z": t.TensorSpec([1], t.int32)}]
    ),
    "cond": lambda table: t.cond(table["z"] > 0, lambda: table, lambda: table),
    "while_loop": through_a_loop,
    "map_fn": lambda table: t.map_fn(lambda row: row, table),
    "vectorized_map": lambda table: t.vectorized_map(lambda row: row, table),
    "recompute_grad": t.recompute_grad(lambda table: table),
}


@eagerly_and_under_jit
@pytest.mark.parametrize("through", WAYS_THROUGH.values(), ids=WAYS_THROUGH)
def test_a_dictionary_keeps_its_order(mode, through):
    program = tfops.port(lambda z, a: joined(through({"z": z, "a": a})))
    same(mode(program)(np.int32([1]), np.int32([2])), np.int32([1, 2]))


@eagerly_and_under_jit
@pytest.mark.parametrize("read", [lambda m: m, t.constant, lambda m: t.reshape(m, [3])])
def test_a_numpy_array_is_read_where_it_is_used(mode, read):
    def program(x):
        mask, products = np.zeros(3, "f"), []
        for i in range(3):
            mask[i] = 1
            products.append(x * read(mask))
        return t.reduce_sum(products, 1)

    ported = tfops.port(program)
    same(mode(ported)(jnp.ones(3)), np.float32([1, 2, 3]))
    same(mode(jax.grad(lambda x: ported(x).sum()))(jnp.ones(3)), np.float32([3, 2, 1]))


test_ordinary_code = as_tensorflow(
    np.array(2, "i"),
    accepted={
        "a traced range": lambda t, i: (t.range(i, i + 3), t.range(i + 4, limit=i, delta=-2)),
        "one of floats": lambda t, i: t.range(i, i + 2, dtype=t.float32),
    },
)


@eagerly_and_under_jit
def test_tensorflow_1_fills_a_constant_with_its_last_value(mode):
    def constants():
        make = t.compat.v1.constant
        return make([1, 2], shape=[4]), make([[0.5], [2]], shape=[2, 2]), make([], shape=[1])

    expected = np.int32([1, 2, 2, 2]), np.float32([[0.5, 2], [2, 2]]), np.float32([0])
    same(mode(tfops.port(constants))(), expected)
    with pytest.raises(ValueError, match="do not make"):
        t.compat.v1.constant([1, 2, 3], shape=[2])


@pytest.mark.parametrize("signature", [None, "int32"])
def test_an_eager_map_over_no_rows_of_a_function_that_branches(tf, signature):
    def program(t):
        kind = signature and t.as_dtype(signature)
        return t.map_fn(lambda x: x if x > 0 else -x, t.zeros([0]), fn_output_signature=kind)

    same(program(t).numpy(), program(tf).numpy())

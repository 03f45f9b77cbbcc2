"""Whatever is computed from shapes and constants can be a shape."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import AxisType

import tfops as tf
from support import cpu_mesh

pytestmark = pytest.mark.usefixtures("quick_compiles")

X = np.ones((9, 3), "float32")


def rows(x):
    return tf.shape(x)[0]


def shifted(x):
    shape = tf.shape(x)
    shape <<= 1
    return tf.zeros(shape)


# Each has the shape that it makes of `X`.
PROGRAMS = {
    "keywords": (lambda x: tf.range(tf.cast(x=rows(x), dtype=tf.float32)), (9,)),
    "ceil": (lambda x: tf.zeros([tf.cast(tf.math.ceil(tf.divide(rows(x), 2)), tf.int32)]), (5,)),
    "a length for JAX": (
        lambda x: jnp.ones(9)[: tf.cast(tf.sqrt(tf.cast(rows(x), tf.float32)), tf.int32)],
        (3,),
    ),
    "slice": (lambda x: tf.zeros(tf.slice(tf.shape(x), [0], [1]) * 2), (18,)),
    "split": (lambda x: tf.zeros(tf.split(tf.shape(x), 2)[1] + 1), (4,)),
    "shift": (shifted, (18, 6)),
    "operators": (
        lambda x: tf.zeros([tf.cast(tf.cast(rows(x), "float32") * 0.5, "int32") + 1]),
        (5,),
    ),
    "a float bound": (lambda x: tf.range(tf.sqrt(tf.cast(rows(x), tf.float32))), (3,)),
    "indexing": (lambda x: tf.transpose(x, tf.range(2)[::-1]), (3, 9)),
    "beside an array": (
        lambda x: tf.zeros(tf.concat([[rows(x)], tf.ones([1], "int32")], 0) * 2),
        (18, 2),
    ),
    "64 bits inside": (lambda x: tf.zeros([tf.reduce_mean(tf.range(5) * 2)]), (4,)),
    "a large array": (lambda x: tf.zeros([tf.reduce_max(tf.range(5000)) // 1000]), (4,)),
    "jax.numpy": (lambda x: tf.pad(x, jnp.eye(2, dtype="int32")), (10, 4)),
    "lengths": (lambda x: tf.sequence_mask(tf.sqrt([4.0, 16.0])), (2, 4)),
    "a condition": (lambda x: tf.where(tf.nn.relu([-1.0, 2.0, 3.0])), (2, 1)),
}


def shape_under(transform, program, x=X):
    found = []

    def probe(x):
        found.append(program(x).shape)
        return x.sum()[None]

    jax.eval_shape(transform(probe), x)
    return found[0]


TRANSFORMS = [
    jax.jit,
    jax.jacrev,
    jax.checkpoint,
    tf.untile,
    lambda f: tf.device("cpu:1")(f),
    lambda f: lambda x: jax.vmap(f)(x[None]),
    lambda f: lambda x: lax.map(f, x[None]),
]


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(("program", "shape"), PROGRAMS.values(), ids=PROGRAMS)
def test_it_can_be_a_shape(program, shape):
    assert program(X).shape == jax.jit(program)(X).shape == shape
    for transform in TRANSFORMS:
        assert shape_under(transform, program) == shape
    for axis_type in (AxisType.Auto, AxisType.Explicit):
        with jax.set_mesh(cpu_mesh(2, axis_type, "a")):
            assert shape_under(jax.jit, program) == shape
            sharded = jax.device_put(np.tile(X, (2, 1)), jax.P("a"))
            on_each = jax.shard_map(in_specs=jax.P("a"), out_specs=jax.P("a"))
            assert shape_under(on_each, program, sharded) == shape


def test_an_inner_function_may_close_over_it():
    def program(x):
        copies = tf.fill([1], 2) + 1
        return lax.map(lambda row: jax.jit(lambda: tf.tile(row, copies * 2))(), x)

    assert jax.eval_shape(program, X).shape == (9, 18)


def test_a_long_chain():
    def program():
        count = tf.constant(0.0)
        for _ in range(3000):
            count = lax.add(count, np.float32(1))
        return tf.zeros([tf.cast(count, tf.int32)])

    assert jax.eval_shape(program).shape == (3000,)


def test_constants_inside_a_shard_map_stay_off_the_mesh():
    @jax.shard_map(in_specs=jax.P("a"), out_specs=jax.P("a"))
    def program(x):
        return x * tf.constant([2.0]) + tf.range(1, 2)

    with jax.set_mesh(cpu_mesh(2, AxisType.Explicit, "a")):
        x = jax.device_put(np.float32([1, 2]), jax.P("a"))
        assert program(x).tolist() == jax.jit(program)(x).tolist() == [3, 5]


def test_floats_that_no_shape_needs_are_not_worked_out():
    def program():
        assert isinstance(tf.exp(tf.range(8.0)), jax.core.Tracer)

    jax.eval_shape(program)


def counted_on_the_host():
    return jax.pure_callback(lambda: np.float32(2), jax.ShapeDtypeStruct((), "float32"))


@pytest.mark.parametrize(
    "length",
    [
        lambda x: x[0, 0] * 0 + 2,
        lambda x: jax.jit(counted_on_the_host)(),
        lambda x: lax.platform_dependent(cpu=lambda: 2.0, default=lambda: 3.0),
        lambda x: jax.new_ref(2.0)[...],
    ],
    ids=["an argument", "a callback", "the platform", "a reference"],
)
def test_what_only_the_running_program_knows_is_no_shape(length):
    with pytest.raises(TypeError, match="is traced"):
        jax.eval_shape(lambda x: tf.zeros([tf.cast(length(x), tf.int32)]), X)


def test_a_placed_result_stays_placed():
    placed = jax.jit(lambda: tf.cast(tf.ones([2], device="cpu:2"), tf.int32))()
    assert placed.devices() == {jax.devices("cpu")[2]}

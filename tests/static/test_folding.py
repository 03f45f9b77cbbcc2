"""Shapes that are computed from shapes stay static, under every transformation."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

import tfops
from support import A, same


def unstacked(tf, x):
    batch, rows, columns = tf.unstack(tf.shape(x))
    return tf.reshape(x, [rows * batch, columns])


# Each takes the library and an array of shape (b, 3, 4).
EXPRESSIONS = {
    "stack": lambda tf, x: tf.tile(x[0], tf.stack([tf.shape(x)[0], 1])),
    "concat": lambda tf, x: tf.reshape(x, tf.concat([tf.shape(x)[:-1], [2, -1]], 0)),
    "minimum": lambda tf, x: tf.tile(x, [1, tf.minimum(4, tf.shape(x)[0]), 1]),
    "times a constant": lambda tf, x: tf.fill(tf.shape(x) * tf.constant([2, 1, 1]), x[0, 0, 1]),
    "constant times": lambda tf, x: tf.fill(
        tf.constant(np.int32([2, 1, 1])) * tf.shape(x), x[0, 0, 1]
    ),
    "arithmetic": lambda tf, x: tf.tile(x, (1 + 2 * tf.shape(x)) // 2 - [0, 2, 3]),
    "ops for arithmetic": lambda tf, x: tf.tile(x, tf.maximum(tf.subtract(tf.shape(x), 1), 1)),
    "product": lambda tf, x: tf.reshape(x, [tf.reduce_prod(tf.shape(x)[:2]), 4]),
    "cast": lambda tf, x: tf.tile(x, tf.cast(tf.cast(tf.shape(x), tf.int64), tf.int32)),
    "size and rank": lambda tf, x: tf.fill([tf.size(x) // 4, tf.rank(x)], x[0, 0, 1]),
    "beside ones": lambda tf, x: tf.tile(x, tf.concat([tf.shape(x)[:1], tf.ones([2], "int32")], 0)),
    "gather and reverse": lambda tf, x: tf.reshape(
        x, tf.reverse(tf.gather(tf.shape(x), [1, 0, 2]), [0])
    ),
    "pad": lambda tf, x: tf.tile(
        x, tf.pad(tf.expand_dims(tf.shape(x)[0], 0), [[0, 2]], constant_values=1)
    ),
    "paddings": lambda tf, x: tf.pad(x, tf.stack([tf.shape(x), [0, 1, 0]], axis=1)),
    "unstack": unstacked,
    "slice": lambda tf, x: tf.fill(tf.slice(tf.shape(x), [0], [1]) * 2, x[0, 0, 1]),
    "range": lambda tf, x: x[:, 0, 1] * tf.range(tf.shape(x)[0], dtype=tf.float32),
    "slicing": lambda tf, x: tf.tile(x, [2, 1, 1])[: tf.shape(x)[0] + 1],
    "one_hot": lambda tf, x: tf.one_hot(0, tf.shape(x)[0]) * x[:, 1, 1],
    "as data": lambda tf, x: x[0, :, 1] / tf.cast(tf.shape(x), tf.float32),
    "beside an array": lambda tf, x: tf.cast(tf.cast(x[0, :, 0], "int32") + tf.shape(x), "float32"),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("expression", EXPRESSIONS.values(), ids=EXPRESSIONS)
def test_expression(tf, quick_compiles, expression):
    def ours(x):
        return expression(tfops, x)

    def everything(x):
        return [
            ours(x),
            jax.vmap(ours)(x[None])[0],
            lax.scan(lambda _, x: (None, ours(x)), None, x[None])[1][0],
            jax.grad(lambda x: ours(x).sum())(x),
        ]

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("b, 3, 4"), np.float32)
    exported = export.export(jax.jit(everything))(spec)
    for batch, call in [(2, jax.jit(everything)), (2, exported.call), (5, exported.call)]:
        x = tf.constant(A(batch, 3, 4, dtype="f"))
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = expression(tf, x)
        gradient = tape.gradient(y, x, unconnected_gradients="zero")
        same(call(x.numpy()), [y, y, y, gradient], tolerance=4)


def test_creating_ops_still_return_jax_arrays():
    shape = tfops.shape(A(2, 2))
    results = [tfops.tile(shape, [2]), *tfops.split(shape, 2), tfops.fill([1], shape[0])]
    results += [tfops.slice(shape, [0], [1]), tfops.zeros_like(shape), tfops.range(shape[0])]
    results += [tfops.ones(shape, "int32"), tfops.add(A(2), A(2)), tfops.constant([1.0])]
    assert all(isinstance(result, jax.Array) for result in results)


def test_small_concrete_results_can_be_shapes():
    def f(x):
        pieces = tfops.split(tfops.tile(x, tfops.fill([1], 3)), tfops.range(1, 4))
        return pieces[2] * tfops.range(tfops.cast(tfops.shape(pieces[2])[0], tfops.float32))

    same(jax.jit(f)(A(2, dtype="f")), np.float32([0, 0, 2]))


def test_a_large_result_is_not_folded_into_the_program():
    assert (
        len(jax.jit(lambda: tfops.tile(tfops.constant([1, 2]), [10**6])).lower().as_text()) < 2000
    )


def test_a_jax_array_beside_a_shape_value_stays_one():
    x = jax.device_put(A(2, 2), jax.devices("cpu")[1])
    assert tfops.reshape(x, tfops.shape(x)).devices() == x.devices()

    def total(x):
        return tfops.add(x, tfops.constant(2**30)).sum()

    x = jnp.arange(4)
    assert total(x) == jax.jit(total)(x) == jax.jit(lambda: total(x))() == 6


def test_a_shape_cast_to_floats_is_concrete():
    assert jax.jit(lambda x: float(tfops.cast(x=tfops.shape(x)[0], dtype="float32")))(A(3)) == 3


def test_a_size_that_overflows_is_refused():
    with pytest.raises(ValueError, match="does not fit in int32"):
        jax.eval_shape(tfops.size, jax.ShapeDtypeStruct((2**16, 2**16), np.int8))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda n: tfops.reshape(A(2), n), "reshape: shape is traced.*static_argnames"),
        (lambda n: tfops.repeat(A(1), n), "repeat: repeats is traced"),
        (lambda n: tfops.split(A(2), n), "split: num_or_size_splits is traced"),
        (lambda n: tfops.pad(A(2), [[n[0], 1]]), r"pad: paddings\[0\] is traced"),
        (lambda n: tfops.one_hot(1, n[0]), "one_hot: depth is traced"),
        (lambda n: tfops.range(n[0]), "range: limit is traced.*fixed length"),
        (lambda n: tfops.where(n > 1), r"where: condition is traced.*where\(condition, x, y\)"),
        (tfops.sequence_mask, "sequence_mask: lengths is traced.*Pass maxlen"),
    ],
)
def test_a_data_dependent_shape_names_the_argument_and_the_way_out(call, message):
    call(jnp.array([2]))
    with pytest.raises(TypeError, match=f"(?s){message}"):
        jax.jit(call)(jnp.array([2]))

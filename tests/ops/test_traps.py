"""Where the obvious `jax.numpy` form goes wrong, tfops matches TensorFlow or says why not."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special

import tfops
from support import A, agree, ask, same

pytestmark = pytest.mark.usefixtures("quick_compiles")

V, M, Q = A(6, dtype="f"), A(2, 3, dtype="f"), A(2, 2, dtype="f") + 1
INTS, BYTES = np.int32([1, 2]), np.uint8([200, 100])

# Each row: a call on the library `t` and an array `x`, and that array.
ACCEPTED = {
    "split by sizes": (lambda t, x: t.split(x, [2, 4]) + t.split(x, [2, -1, 1]), V),
    "stacked multiples": (lambda t, x: t.tile(x, t.stack([t.shape(x)[0], 1])), M),
    "least multiples": (lambda t, x: t.tile(x, [t.minimum(4, t.shape(x)[0]), 1]), M),
    "joined shape": (lambda t, x: t.reshape(x, t.concat([t.shape(x)[:-1], [3, -1]], 0)), M),
    "doubled shape": (lambda t, x: t.fill(t.shape(x) * 2, 1.0), M),
    "large fill": (lambda t, x: t.fill([2], 2**40), M),
    "gather rows": (lambda t, x: t.gather(x, [1, 0]), M),
    "where by columns": (lambda t, x: t.where([True, False], x, -x), Q),
    "coordinates": (lambda t, x: t.where(t.greater(Q, 1)), Q),
    "repeat by a list": (lambda t, x: t.repeat(x, [1, 2], axis=0), Q),
    "upper-case mode": (lambda t, x: t.pad(x, [[1, 1]], "REFLECT"), V),
    "slice to the end": (lambda t, x: t.slice(x, [1], [-1]), V),
    "float range": (lambda t, x: t.range(1, 1.3, 0.1), V),
    "one_hot values": (lambda t, x: t.one_hot([1], 3, 5, 0), V),
    "default axes": (lambda t, x: [t.argmax(x), t.cumsum(x)], M),
    "integer mean": (lambda t, x: t.reduce_mean(x), INTS),
    "mean past int32": (lambda t, x: t.reduce_mean(x), np.int32([2**31 - 1, 2**31 - 4])),
    "byte sum": (lambda t, x: t.reduce_sum(x), BYTES),
    "wide cast": (lambda t, x: t.cast(x, t.int64) * 2**30, INTS),
    "integer division": (lambda t, x: t.divide(x, x), INTS),
    "large power": (lambda t, x: t.pow(x + 1, 70), INTS),
    "ties": (lambda t, x: [t.maximum(x, 2), t.minimum(x, 2), t.clip_by_value(x, 1, 4)], V),
    "kinks": (lambda t, x: [t.abs(x), t.nn.relu(x), t.nn.relu6(x + 1), t.nn.selu(x)], V),
    "negative base": (lambda t, x: t.pow(x - 3, x), V[1:]),
    "ignored index": (lambda t, x: t.gather_nd(x, [[-1], [1], [2]], 0, None, "IGNORE"), INTS),
}
REFUSED = {
    "short multiples": (lambda t, x: t.tile(x, [2]), M),
    "long multiples": (lambda t, x: t.tile(x, [2, 1]), V),
    "fill with an array": (lambda t, x: t.fill([2, 2], x), INTS),
    "fill beside bytes": (lambda t, x: t.add(t.fill([2], 300), x), BYTES),
    "index past the end": (lambda t, x: t.gather(x, [6]), V),
    "negative index": (lambda t, x: t.gather(x, [-1]), V),
    "coordinate past the end": (lambda t, x: t.gather_nd(x, [[1, 3]]), M),
    "write past the end": (lambda t, x: t.scatter_nd([[0], [2]], x, [2]), INTS),
    "one padding for two axes": (lambda t, x: t.pad(x, [[1, 1]]), M),
    "slice past the end": (lambda t, x: t.slice(x, [5], [3]), V),
    "backward range": (lambda t, x: t.range(3, 0), V),
    "mixed sum": (lambda t, x: t.add(x, t.constant(Q[0])), INTS),
    "mixed product": (lambda t, x: t.multiply(x, 0.5), INTS),
    "mixed concat": (lambda t, x: t.concat([x, t.constant(Q[0])], 0), INTS),
    "division by zero": (lambda t, x: t.math.floordiv(x, 0), INTS),
    "negative power": (lambda t, x: t.pow(x, -1), INTS),
    "vector product": (lambda t, x: t.matmul(x, x), V),
    "stretched label": (lambda t, x: t.einsum("ij,ij->i", x, x[:1]), M),
}


@pytest.mark.parametrize("name", ACCEPTED | REFUSED)
def test_matches_tensorflow(tf, name):
    call, x = (ACCEPTED | REFUSED)[name]
    with jax.enable_x64(True):
        accepted = agree(
            tf, lambda x: call(tf, x), lambda x: call(tfops, x), x, tolerance=2, gradient=True
        )
    assert accepted == (name in ACCEPTED)


# Each row of the table of differences in docs/porting.md has a test below.


def test_operators_are_jaxs_own():
    ints = tfops.identity(INTS)
    assert (ints + Q[0]).dtype == (ints * 0.5).dtype == (ints / ints).dtype == tfops.float32
    same(tfops.fill([2], 300) + BYTES, np.int32([500, 400]))


def test_traced_indices_do_as_under_tensorflows_xla(tf):
    def calls(t, i):
        return [t.gather(V, i), t.gather_nd(V, i[:, None]), t.scatter_nd(i[:, None], V[:3], [6])]

    indices = np.int32([6, -1, 2])
    expected = tf.function(lambda i: calls(tf, i), jit_compile=True, autograph=False)(indices)
    same(jax.jit(lambda i: calls(tfops, i))(indices), expected)


def test_wide_results_narrow_without_x64():
    assert tfops.argmax(M).dtype == tfops.cast(INTS, tfops.int64).dtype == tfops.int32
    assert tfops.divide(INTS, INTS).dtype == tfops.float32
    with pytest.raises(TypeError, match="jax_enable_x64"):
        tfops.bitcast(INTS, tfops.int64)


def test_a_cast_out_of_range_saturates():
    same(tfops.cast([-1.7, 300.0], tfops.uint8), np.uint8([0, 255]))
    same(tfops.cast([np.nan, 3e9], tfops.int32), np.int32([0, 2**31 - 1]))


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("Variable", "pytree"),
        ("GradientTape", "jax.grad"),
        ("function", "jax.jit"),
        ("compat", "TensorFlow 1"),
        ("random.normal", "stateless_normal"),
        ("nn.dropout", "stateless_dropout"),
        ("no_such_op", "no attribute 'no_such_op'$"),
    ],
)
def test_a_stateful_name_says_what_to_use(path, advice):
    with pytest.raises(AttributeError, match=advice):
        eval(f"tfops.{path}")


def test_narrow_sums_are_rounded_once():
    ones = np.ones(3000, "float16")
    assert tfops.reduce_sum(ones) == tfops.cumsum(ones)[-1] == 3000
    assert tfops.scatter_nd(np.zeros((3000, 1), "int32"), ones, [1]) == 3000
    for copy in (lambda x: tfops.repeat(x, 3000), lambda x: tfops.broadcast_to(x, [3000, 1])):
        assert "tfops_tile_grad" in str(
            jax.make_jaxpr(jax.linear_transpose(copy, ones[:1]))(copy(ones[:1]))
        )
        assert jax.grad(lambda x, copy=copy: copy(x).astype("f").sum())(ones[:1]) == 3000


def test_complex_gradients_are_conjugates(tf):
    z = tf.constant(1 + 2j, tf.complex64)
    with tf.GradientTape() as tape:
        tape.watch(z)
        y = tf.abs(z)
    same(jax.grad(tfops.abs)(z.numpy()), np.conj(tape.gradient(y, z)), tolerance=2)


def test_padding_and_one_hot_values_have_gradients():
    assert jax.grad(lambda v: tfops.one_hot([0, 1], 3, v).sum())(1.0) == 2
    assert jax.grad(lambda v: tfops.pad(V, [[1, 2]], constant_values=v).sum())(1.0) == 3


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.split(V, [-1]),
        lambda t: t.sort(V, direction="descending"),
        lambda t: t.gather(V, t.constant(BYTES // 100)),
        lambda t: t.tile(t.constant(INTS.astype("uint16")), [2]),
    ],
)
def test_accepted_only_here(tf, call):
    assert ask(tf, lambda: call(tf), ()) is None
    assert np.size(call(tfops))


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.add("a", "b"),
        lambda t: t.add(t.constant(V, t.float16), 1e9),
        lambda t: t.add(t.constant(V), A(6)),
        lambda t: t.pad(V, [[1, 1]], "REFLECT", constant_values=5),
        lambda t: t.norm(INTS, 1),
        lambda t: t.norm(M, 1, (-1, 1)),
    ],
)
def test_refused_only_here(tf, call):
    assert ask(tf, lambda: call(tf), ()) is not None
    with pytest.raises((TypeError, ValueError)):
        call(tfops)


def test_right_where_tensorflow_is_wrong():
    same(tfops.linspace(np.uint8(2), np.uint8(1), 3), np.float32([2, 1.5, 1]))
    with jax.enable_x64(True):
        x = np.linspace(-3, 3, 7)
        same(tfops.nn.gelu(x), x * special.ndtr(x), tolerance=4)


@pytest.mark.parametrize(
    "call",
    [
        lambda: tfops.one_hot([1], 2**31),
        lambda: tfops.sequence_mask([1], 2**62),
        lambda: tfops.linspace(0.0, 1.0, 2**45),
        lambda: tfops.eye(2**30, batch_shape=[8]),
        lambda: tfops.range(0.0, 1e30),
        lambda: tfops.repeat(V, 2**62),
        lambda: tfops.pad(M, [[2**40, 0]] * 2),
        lambda: tfops.broadcast_to(V, [2**62, 6]),
        lambda: tfops.reshape(V[:0], [0, 2**62]),
        lambda: tfops.scatter_nd([[0]], [1.0], [2**62]),
        lambda: jax.eval_shape(lambda x: tfops.add(x, x.T), jax.ShapeDtypeStruct((2**32, 1), "f")),
    ],
)
def test_a_size_that_overflows_is_refused(call):
    with pytest.raises(ValueError, match="too large"):
        call()


def test_nan_sorts_last():
    same(tfops.sort([1.0, np.nan, -1.0]), np.float32([-1, 1, np.nan]))
    same(tfops.argsort(jnp.array([1.0, np.nan, -1.0]), direction="DESCENDING"), np.int32([1, 0, 2]))


def test_wide_intermediates_survive_a_second_transformation():
    """These compute in 64 bits with x64 off, and JAX replays them outside that setting."""
    big = np.int32([[2**31 - 1] * 3])
    same(jax.vmap(jax.jit(tfops.reduce_mean))(big), big[:, 0])
    for dtype in (tfops.int64, tfops.float64):
        draw = jax.jit(
            lambda seed, dtype=dtype: tfops.random.stateless_uniform([3], seed, 0, 9, dtype)
        )
        same(jax.vmap(draw)(INTS[None])[0], draw(INTS))

"""A body takes effect once, however often it is traced."""

import jax
import jax.numpy as jnp
import pytest

import tfops
from tfops import tf
from tfops._tf.state import scope


def retraced_for_a_width(x, note):
    return tf.while_loop(
        lambda i, _: i < x, lambda i, _: note((i + 1, tf.constant("abc"))), (0, "")
    )


def retraced_for_a_buffer(x, note):
    start = 0, tf.TensorArray(tf.int32, 3)
    return tf.while_loop(lambda i, _: i < x, lambda i, a: note((i + 1, a.write(i, i))), start)[0]


def retraced_around_a_constant(x, note):
    def body(i, n):
        return note(i + 1) + tf.reduce_sum(tf.zeros([n], tf.int32)), n

    return tf.while_loop(lambda i, _: i < x, body, (0, 2))


def unrolled(x, note):
    return tf.while_loop(
        lambda i, _: i < 1, lambda i, y: note((i + 1, tf.tile(y, [2]))), (0, x[None])
    )


def rows_that_must_be_static(x, note):
    return tf.map_fn(lambda n: tf.reduce_sum(tf.fill([note(n)], x)), tf.constant([2]))


def a_branch_that_lacks_a_buffer(x, note):
    array = tf.TensorArray(tf.int32, 1)
    return tf.cond(x > 0, lambda: note(array), lambda: array.write(0, x)).stack()


@pytest.mark.parametrize(
    "program",
    [
        retraced_for_a_width,
        retraced_for_a_buffer,
        retraced_around_a_constant,
        unrolled,
        rows_that_must_be_static,
        a_branch_that_lacks_a_buffer,
    ],
)
def test_a_trace_that_is_thrown_away_is_rolled_back(program):
    calls, traces = tf.Variable(0), []

    def note(result):
        traces.append(None)
        calls.assign_add(1)
        return result

    state, apply = tfops.purify(calls, lambda x: program(x, note))
    _, state = jax.jit(apply)(state, jnp.int32(1))
    assert len(traces) > 1
    assert state["non_trainable"]["Variable"] == 1


def test_a_draw_that_is_rolled_back_is_made_again():
    def draws():
        with scope.attempt() as roll_back:
            first = tf.random.uniform([4])
            roll_back()
        return first, tf.random.uniform([4]), tf.random.uniform([4])

    first, again, following = (
        x.tolist() for x in tfops.port(draws, random=True)(jax.random.key(0))
    )
    assert first == again != following


def test_checks_that_are_off_stay_off_inside():
    inner = tfops.port(lambda: scope.current().checks)
    assert (inner(), tfops.port(inner, checks=False)(), inner()) == (True, False, True)

import jax
import numpy as np
import pytest

import tfops
from support import (
    BYTES,
    INTS,
    A,
    M,
    Q,
    V,
    accepted_only_here,
    as_tensorflow,
    same,
    too_large,
)
from tfops._ops.gather import _last_for_each

pytestmark = pytest.mark.usefixtures("quick_compiles")

test_traps = as_tensorflow(
    accepted={
        "one place": (lambda t, x: t.gather_nd(x, [1, 2]), A(2, 3)),
        "rows by coordinates": (lambda t, x: t.gather_nd(x, [[1], [0], [1]]), M),
        "gather rows": (lambda t, x: t.gather(x, [1, 0]), M),
        "where by columns": (lambda t, x: t.where([True, False], x, -x), Q),
        "coordinates": (lambda t, x: t.where(t.greater(Q, 1)), Q),
        "ignored index": (lambda t, x: t.gather_nd(x, [[-1], [1], [2]], 0, None, "IGNORE"), INTS),
    },
    refused={
        "a batch with no coordinates": (lambda t, x: t.gather_nd(x, [0, 1], 1), M),
        "an empty axis": (lambda t, x: t.gather(x[:0], [0]), V),
        "another batch": (lambda t, x: t.gather(x, [[0]] * 3, batch_dims=1), M),
        "too many coordinates": (lambda t, x: t.gather_nd(x, [[0, 0]]), V),
        "too few updates": (lambda t, x: t.scatter_nd([[0]], x, [2]), INTS),
        "index past the end": (lambda t, x: t.gather(x, [6]), V),
        "negative index": (lambda t, x: t.gather(x, [-1]), V),
        "coordinate past the end": (lambda t, x: t.gather_nd(x, [[1, 3]]), M),
        "write past the end": (lambda t, x: t.scatter_nd([[0], [2]], x, [2]), INTS),
    },
)


def test_a_traced_write_out_of_range_is_dropped_as_under_tensorflows_xla(tf):
    def call(t, i):
        return t.scatter_nd(i[:, None], V[:3], [6])

    indices = np.int32([6, -1, 2])
    expected = tf.function(lambda i: call(tf, i), jit_compile=True, autograph=False)(indices)
    same(jax.jit(lambda i: call(tfops, i))(indices), expected)


def test_indices_may_have_any_integer_dtype(tf):
    accepted_only_here(tf, lambda t: t.gather(V, t.constant(BYTES // 100)))


def test_a_size_that_overflows_is_refused():
    too_large(lambda: tfops.scatter_nd([[0]], [1.0], [2**62]))


def test_a_narrow_sum_is_rounded_once():
    assert tfops.scatter_nd(np.zeros((3000, 1), "int32"), np.ones(3000, "float16"), [1]) == 3000


def test_batch_dims_may_be_none():
    same(tfops.gather(V, [2], batch_dims=None), V[2:3])
    same(tfops.gather_nd(V, [[2]], batch_dims=None), V[2:3])


def test_only_the_update_that_wins_has_a_gradient(tf):
    def update(t, new):
        return t.tensor_scatter_nd_update(V, [[0], [0]], new)

    with tf.GradientTape() as tape:
        tape.watch(new := tf.ones(2))
        result = update(tf, new)
    same(tape.gradient(result, new), np.float32([1, 1]))
    same(jax.grad(lambda new: update(tfops, new).sum())(Q[0]), np.float32([0, 1]))


def test_strings_for_one_place_are_made_equal_before_they_are_written():
    """So the order of writing, which only a CPU fixes, cannot mix them."""
    updates, indices = tfops.constant(["xx", "y", "zzz"]), np.int32([[2], [0], [2]])
    assert _last_for_each(updates, indices, (3,)).tolist() == [b"zzz", b"y", b"zzz"]
    result = tfops.tensor_scatter_nd_update(["a", "b", "c"], indices, updates)
    assert result.tolist() == [b"y", b"b", b"zzz"]

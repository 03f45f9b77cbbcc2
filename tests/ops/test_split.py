import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfops
from support import (
    A,
    V,
    accepted_only_here,
    agree,
    as_tensorflow,
    both_modes,
    same,
)

pytestmark = pytest.mark.usefixtures("quick_compiles")

shapes = st.lists(st.integers(0, 4), min_size=1, max_size=3)
some_dtypes = st.sampled_from(["bool", "int64", "float16", "float32", "complex128"])


@pytest.mark.heavy_after(1)
@given(shapes, some_dtypes, st.data())
def test_split_matches_tensorflow(tf, x64, shape, dtype, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    sizes = data.draw(st.lists(st.integers(0, 3), min_size=1, max_size=4))
    shape[axis] = sum(sizes) + data.draw(st.sampled_from([0, 0, 0, 1]))
    how = data.draw(st.sampled_from([sizes, [*sizes, -1], len(sizes)]))
    agree(tf, tf.split, tfops.split, A(*shape, dtype=dtype), how, axis, gradient=True)


@pytest.mark.heavy_after(1)
@given(shapes, some_dtypes, st.data())
def test_slice_matches_tensorflow(tf, x64, shape, dtype, data):
    begin = [data.draw(st.integers(0, n)) for n in shape]
    size = [data.draw(st.integers(-1, n - b + (n == 4))) for n, b in zip(shape, begin, strict=True)]
    agree(tf, tf.slice, tfops.slice, A(*shape, dtype=dtype), begin, size, gradient=True)


@both_modes
def test_a_list_gives_sizes(mode):
    pieces = mode(tfops.split)(A(6), [1, 2, 3])
    assert type(pieces) is list
    assert [piece.tolist() for piece in pieces] == [[0], [1, 2], [3, 4, 5]]


@both_modes
@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((A(6), [4]), r"\[4\]"),
        ((A(3), [5, -2]), r"\[5, -2\]"),
        ((A(3), [5, -1]), r"\[5, -1\]"),
        ((A(3), [-1, -1]), r"at most one -1"),
        ((A(4, 16), [2**63 - 1, 2**63 - 1, 6]), "add up to"),
        ((A(4, 10), 3, 1), r"(?s)length 10.*\[4, 3, 3\]"),
        ((A(4), 0), "0 pieces"),
        ((A(4), -2), "-2 pieces"),
        ((A(4), []), "0 pieces"),
        ((A(0), 2**40), "100,000"),
        ((A(4), 2.0), "must be an integer"),
        ((A(4), 2, 1), "axis=1 is out of range"),
        ((A(4), 2, 0, 3), "num=3"),
        ((A(), 1), "no axes"),
    ],
)
def test_split_refuses(mode, args, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mode(tfops.split)(*args)


@both_modes
@pytest.mark.parametrize("dtype", ["int2", "uint4", "float4_e2m1fn"])
def test_packed_dtypes_split_and_join(mode, dtype):
    def round_trip(x):
        return tfops.concat(tfops.split(x, [1, 2], 1), 1), tfops.stack([x, x], -1)[..., 1]

    x = (A(3, 3) % 2).astype(dtype)
    assert [np.asarray(y).tobytes() for y in mode(round_trip)(x)] == [x.tobytes()] * 2


@pytest.mark.parametrize("sizes", [[2] * 1000, [0, 1, 2, 1, 1] * 9 + [7]])
def test_many_pieces(sizes):
    x = A(2, sum(sizes))
    same(tfops.split(x, sizes, 1), np.split(x, np.cumsum(sizes)[:-1], 1))


@both_modes
@pytest.mark.parametrize(
    ("begin", "size"),
    [([5], [3]), ([-1], [1]), ([7], [-1]), ([0], [-2]), ([0, 0], [1]), (0, [1]), ([0], 1)],
)
def test_slice_refuses(mode, begin, size):
    with pytest.raises(ValueError, match="slice: begin="):
        mode(tfops.slice)(A(6), begin, size)


@pytest.mark.parametrize("begin", [2, 5, -1, 2**31 - 1])
def test_a_traced_begin_reads_as_take_does(begin):
    x = A(6, 2)
    whole = jax.jit(lambda b: tfops.slice(x, b, [3, 2]))(jnp.array([begin, 0]))
    entry = jax.jit(lambda b: tfops.slice(x, [b, 0], [3, -1]))(begin)
    rows = [i if 0 <= i < 6 else 6 for i in range(begin, begin + 3)]
    same([whole, entry], [jnp.take(x, np.array(rows), 0)] * 2)


def test_traced_begin_needs_a_size_and_integers():
    with pytest.raises(TypeError, match="size of -1"):
        jax.jit(lambda b: tfops.slice(A(6), b, [-1]))(jnp.array([1]))
    with pytest.raises(TypeError, match="begin must hold integers"):
        jax.jit(lambda b: tfops.slice(A(6), b, [1]))(jnp.array([1.0]))


test_traps = as_tensorflow(
    accepted={
        "nothing is left": (lambda t, x: t.split(x, [6, -1]), V),
        "split by sizes": (lambda t, x: t.split(x, [2, 4]) + t.split(x, [2, -1, 1]), V),
        "slice to the end": (lambda t, x: t.slice(x, [1], [-1]), V),
    },
    refused={
        "slice past the end": (lambda t, x: t.slice(x, [5], [3]), V),
    },
)


def test_the_rest_may_be_the_only_piece(tf):
    accepted_only_here(tf, lambda t: t.split(V, [-1]))

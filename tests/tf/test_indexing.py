import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfops
from layer import alike, as_tensorflow, jit
from support import A, same

t = tfops.tf
X = A(4, 3, 2, dtype="f")
bounds = st.none() | st.integers(-5, 5)
parts = st.one_of(
    st.integers(-4, 3),
    st.builds(slice, bounds, bounds, st.none() | st.integers(-2, 3)),
    st.sampled_from([None, ...]),
)


@pytest.mark.heavy
@settings(max_examples=10 * settings().max_examples)
@given(st.lists(parts, max_size=4), st.sampled_from("fi"), st.sampled_from(["int", "tensor"]))
def test_static_indices_are_tensorflows(tf, quick_compiles, index, kind, form):
    def program(t, x):
        def formed(n):
            if isinstance(n, slice):
                return slice(*map(formed, (n.start, n.stop, n.step)))
            return t.constant(n) if form == "tensor" and isinstance(n, int) else n

        key = tuple(map(formed, index))
        return x[key], t.constant(A(4, 3, 2))[key], t.constant(X.astype("S").tolist())[key]

    alike(tf, program, X.astype(kind))


@pytest.mark.heavy
@given(st.integers(-4, 3), st.integers(0, 1), st.integers(0, 2), st.integers(1, 2))
def test_traced_indices_are_tensorflows(tf, quick_compiles, row, start, length, step):
    def program(t, x, i, j):
        return x[i, j : j + length : step], x[None, ..., j], x[j * 2 : 2 * j + length, -1]

    assert alike(tf, program, X, np.array(row, np.int32), np.array(start, np.int32))


test_indices = as_tensorflow(
    X,
    np.int32([1, 0]),
    accepted={
        "blocks": lambda t, x, n: x[(i := n[0]) * 2 : (i + 1) * 2],
        "the same element twice": lambda t, x, n: x[n[0] : n[0] + 2],
        "back from a position": lambda t, x, n: x[:, n[0] - 1 : n[0] + 1],
        "a length from a shape": lambda t, x, n: x[n[1] : n[1] + t.shape(x)[1]],
        "an int64": lambda t, x, n: x[t.argmax(n)],
        "NumPy integers": lambda t, x, n: x[np.int64(1), : np.int32(2)],
        "a list is one index for each axis": lambda t, x, n: x[[0, 1]],
        "a static mask": lambda t, x, n: x[np.array([True, False, True, True])],
        "a dimension": lambda t, x, n: x[: x.shape.dims[2]],
    },
    refused={
        "a vector": lambda t, x, n: x[n],
        "lists": lambda t, x, n: x[:, [0, 1]],
        "a float": lambda t, x, n: x[1.0],
        "too many": lambda t, x, n: x[0, 0, 0, 0],
        "a short mask": lambda t, x, n: x[np.array([True])],
    },
)


@pytest.mark.parametrize(("length", "step"), [(2, 1), (3, 2), (6, 1)])
def test_a_traced_slice_is_pythons_or_raises(length, step):
    def take(x, i):
        return x[i : i + length : step]

    x, checked, unchecked = A(4, dtype="f"), jit(take), jit(take, checks=False)
    for i in range(-7, 6):
        found, expected = unchecked(x, np.array(i, "i")), take(x, i)
        if found.shape == expected.shape:
            same([checked(x, np.array(i, "i")), found], [expected] * 2)
            continue
        assert np.isnan(found).any()
        with pytest.raises(jax.errors.JaxRuntimeError, match=f"the slice {i}:{i + length} has"):
            checked(x, np.array(i, "i")).block_until_ready()


def test_keeps_symbolic_dimensions():
    def halves(x):
        n = t.shape(x)[0]
        return x[: n // 2], x[n - 1], t.reshape(x[1:], [n - 1, -1]), t.ones(x.shape[:1])

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("2*n, 3, 2"), np.float32)
    same(jax.export.export(jit(halves))(spec).call(X), tfops.port(halves)(X))

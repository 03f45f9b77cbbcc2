import operator

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfops
from layer import alike, as_tensorflow
from support import A

BINARY = "add sub mul truediv floordiv mod pow matmul lt le gt ge eq ne and_ or_ xor".split()
DTYPES = "bool uint8 int32 int64 float16 float32 float64".split()


@st.composite
def arrays(draw, dtype):
    shape = draw(st.sampled_from([(), (2,), (2, 2), (1, 2), (3,)]))
    return np.resize(draw(st.lists(st.integers(1, 4), min_size=4, max_size=4)), shape).astype(dtype)


@pytest.mark.heavy
@pytest.mark.parametrize("name", BINARY)
@given(data=st.data())
def test_binary_operators_are_tensorflows(tf, quick_compiles, name, data):
    dtype = data.draw(st.sampled_from(DTYPES))
    x = data.draw(arrays(dtype))
    if x.dtype.kind in "if" and name != "pow" and data.draw(st.booleans()):
        x = np.asarray(-x)
    # TensorFlow hands a product that it refuses over to NumPy.
    kinds = ["tensor", "other tensor", "Python", *["NumPy"] * (name != "matmul")]
    kind = data.draw(st.sampled_from(kinds))
    y = data.draw(arrays(data.draw(st.sampled_from(DTYPES)) if kind == "other tensor" else dtype))
    order = data.draw(st.sampled_from([1, -1]))

    def program(t, x, traced):
        other = {"Python": y.tolist(), "NumPy": y[()]}.get(kind, traced)
        return getattr(operator, name)(*(x, other)[::order])

    with jax.enable_x64(True):
        alike(tf, program, x, y, gradient=name != "floordiv")


@pytest.mark.parametrize("unary", [operator.neg, abs, operator.invert])
@pytest.mark.parametrize("dtype", ["bool", "int32", "float32"])
def test_unary_operators_are_tensorflows(tf, quick_compiles, unary, dtype):
    alike(tf, lambda t, x: unary(x), np.array([-2, 0, 3]).astype(dtype))


test_operands = as_tensorflow(
    A(3, dtype="f") + 1,
    A(3) + 1,
    accepted={
        "integers divide to float64": lambda t, x, n: n / 2,
        "an int64 stays one": lambda t, x, n: (t.argmax(x) + 1) * [2, 3] // 2,
        "NumPy on the left": lambda t, x, n: np.ones(3) * x,
        "a NumPy array of another dtype": lambda t, x, n: x + np.arange(3),
        "a list of tensors": lambda t, x, n: x + [x[0], 1.0, x[2]],  # noqa: RUF005
        "masks multiply": lambda t, x, n: (x > 1) * (n < 3),
        "a product with NumPy": lambda t, x, n: np.ones((2, 1)) @ x[None] @ np.ones((3, 1)),
        "Python's round": lambda t, x, n: round(t.stop_gradient(x) / 2),
        "a shape": lambda t, x, n: n * x.shape,
        "None": lambda t, x, n: (x == None, x != None),  # noqa: E711
        "shapes that do not broadcast": lambda t, x, n: (x == [1.0, 2.0], x != [1.0, 2.0]),
        "strings": lambda t, x, n: t.constant(["a", "b"]) == "a",
        "lengths": lambda t, x, n: [(k := t.size(x)) - 5, -k // 2, k % -2, k > 2, 2**k, k / 2],
        "a length that overflows": lambda t, x, n: t.size(x) * (2**30 + 1) * 1,
    },
    refused={
        "float and integer": lambda t, x, n: x * n,
        "integer and Python float": lambda t, x, n: n * 0.5,
        "int64 and int32": lambda t, x, n: t.argmax(x) + t.size(x),
        "float64 and float32": lambda t, x, n: n / 2 + t.ones([]),
        "a length over zero": lambda t, x, n: t.size(x) // 0,
    },
)


def test_an_array_from_jax_may_meet_either_width():
    """JAX has narrowed it, so it could have been either."""

    def dtypes(labels):
        wide = tfops.tf.argmax([[1.0]])
        return (labels + wide).dtype, (labels + tfops.tf.ones([], "int32")).dtype

    assert tfops.port(dtypes)(jax.numpy.arange(1)) == ("int64", "int32")

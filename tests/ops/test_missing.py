"""A bad value that is traced cannot be refused, so its place holds what `jnp.take` reads there."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, same

pytestmark = pytest.mark.usefixtures("quick_compiles")

X, IMAGE, SEED = np.float32([10, 20, 30]), A(2, 2, 1, dtype="f"), [1, 2]
NAN, LEAST = np.nan, -(2**31)

# Each is a function of one integer, a bad value of that, and the result.
CASES = {
    "gather": (lambda n: tfops.gather(X, [n, 1]), 5, [NAN, 20]),
    "from the end": (lambda n: tfops.gather(X, n), -1, NAN),
    "in a batch": (lambda n: tfops.gather([X, X], [0, n], batch_dims=1), 3, [10, NAN]),
    "gather_nd": (lambda n: tfops.gather_nd([X], [[0, 1], [n, 1]]), 1, [20, NAN]),
    "embedding_lookup": (lambda n: tfops.nn.embedding_lookup(X, [n, 0]), 3, [NAN, 10]),
    "a slice past the end": (lambda n: tfops.slice(X, [n], [2]), 2, [30, NAN]),
    "one before the start": (lambda n: tfops.slice(X, [n], [3]), -2, [NAN, NAN, 10]),
    "one far away": (lambda n: tfops.slice(X, [n], [2]), LEAST, [NAN, NAN]),
    "one of one": (lambda n: tfops.slice(X, [n], [1]), 3, [NAN]),
    "a crop": (lambda n: tfops.image.crop_to_bounding_box(IMAGE, n, 0, 2, 1), 1, [[[2]], [[NAN]]]),
    "a pad": (lambda n: tfops.image.pad_to_bounding_box(IMAGE[:1, :1], n, 0, 1, 1), 1, [[[NAN]]]),
    "a box": (
        lambda n: tfops.image.crop_and_resize([IMAGE], [[0.0] * 4], [n], [1, 1]),
        1,
        [[[[NAN]]]],
    ),
    "a length": (lambda n: tfops.reverse_sequence([X, X], [2, n], 1), 4, [[20, 10, 30], [NAN] * 3]),
    "repeat": (lambda n: tfops.repeat(X, [1, n, 1], size=2), -1, [NAN, NAN]),
    "a rate": (lambda n: tfops.nn.experimental.stateless_dropout(X, n * 1.0, SEED), 2, [NAN] * 3),
    "a clip": (lambda n: tfops.clip_by_global_norm([X], n)[0][0], -1, [NAN] * 3),
    "a regularizer": (lambda n: tfops.linalg.lstsq([X], [[1.0]], n * 1.0, False), 1, [[NAN]] * 3),
    "a random crop": (
        lambda n: (
            tfops.image.stateless_sample_distorted_bounding_box(
                [n, 9, 3], [[[0.0, 0, 1, 1]]], SEED
            ).bboxes
        ),
        -1,
        [[[NAN] * 4]],
    ),
    "gamma": (lambda n: tfops.random.stateless_gamma([], SEED, 1.0, n * 1.0), -1, NAN),
}
OF_INTEGERS = {
    "floordiv": (lambda n: tfops.math.floordiv(7, [2, n]), 0, [3, LEAST]),
    "floormod": (lambda n: tfops.math.floormod(7, n), 0, LEAST),
    "truncatediv": (lambda n: tfops.truncatediv(7, n), 0, LEAST),
    "truncatemod": (lambda n: tfops.truncatemod(7, n), 0, LEAST),
    "pow": (lambda n: tfops.pow(1, [2, n]), -1, [1, LEAST]),
    "shapes": (lambda n: tfops.broadcast_dynamic_shape([n, 1], [3, 4]), 2, [LEAST, 4]),
    "bounds": (lambda n: tfops.random.stateless_uniform([], SEED, 0, n, "int32"), -5, LEAST),
    "a repeat": (lambda n: tfops.math.invert_permutation([1, n]), 1, [LEAST] * 2),
    "a negative place": (lambda n: tfops.math.invert_permutation([0, n]), -1, [LEAST] * 2),
    "an empty range": (lambda n: tfops.histogram_fixed_width([1], [0, n], 2), 0, [LEAST] * 2),
    "poisson": (lambda n: tfops.random.stateless_poisson([], SEED, n * 1.0), -1, LEAST),
    "binomial": (lambda n: tfops.random.stateless_binomial([], SEED, 4, n * 1.0), 2, LEAST),
}


@pytest.mark.heavy_after(3)
@pytest.mark.parametrize("name", CASES | OF_INTEGERS)
def test_is_refused_eagerly_and_missing_under_jit(name):
    function, bad, expected = (CASES | OF_INTEGERS)[name]
    with pytest.raises(ValueError):
        function(jnp.int32(bad))
    same(jax.jit(function)(jnp.int32(bad)), np.array(expected, "f" if name in CASES else "i"))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "bfloat16", "complex64"])
def test_each_dtype_has_the_missing_value_of_take(dtype):
    x, at = jnp.zeros(2, dtype), jnp.array([1, 2])
    same(jax.jit(tfops.gather)(x, at), jnp.take(x, at))
    same(jax.jit(lambda i: tfops.slice(x, [i], [2]))(1), jnp.take(x, at))


def test_a_missing_string_is_empty():
    words = tfops.constant(["a", "bc"])
    assert jax.jit(tfops.gather)(words, jnp.array([1, 2])).tolist() == [b"bc", b""]
    assert jax.jit(lambda i: tfops.slice(words, [i], [2]))(1).tolist() == [b"bc", b""]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_no_gradient_reaches_a_neighbour(dtype):
    def total(x, at):
        return jnp.nansum(tfops.gather(x, at)) + jnp.nansum(tfops.slice(x, at[:1], [2]))

    same(
        jax.jit(jax.grad(total))(jnp.ones(3, dtype), jnp.array([3, 1])), np.array([0, 1, 0], dtype)
    )

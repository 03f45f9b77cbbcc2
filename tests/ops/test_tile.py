import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfops
from support import (
    INTS,
    A,
    M,
    V,
    accepted_only_here,
    agree,
    as_tensorflow,
    both_modes,
    same,
)
from tfops._core import dtypes

shapes = st.lists(st.integers(0, 3), max_size=4)
some_dtypes = st.sampled_from(
    ["bool", "int8", "int64", "uint32", "bfloat16", "float32", "float64", "complex64"]
)


@st.composite
def tilings(draw, least=0):
    shape = draw(shapes)
    return shape, [draw(st.integers(least, 4)) for _ in shape]


@given(tilings(least=-1), some_dtypes, st.sampled_from([0] * 8 + [1, -1]))
def test_matches_tensorflow(tf, x64, tiling, dtype, extra_axes):
    shape, multiples = tiling
    multiples = [*multiples, 2][: len(shape) + extra_axes]
    agree(tf, tf.tile, tfops.tile, A(*shape, dtype=dtype), multiples, gradient=0 not in shape)


@given(tilings(), st.sampled_from(["int32", "uint8", "float32", "complex64"]))
def test_tile_grad_is_the_adjoint(tiling, dtype):
    shape, multiples = tiling
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, shape).astype(dtype)
    tiled = np.asarray(tfops.tile(x, multiples))
    g = rng.integers(0, 5, tiled.shape).astype(dtype)
    summed = np.asarray(tfops.tile_grad(g, multiples, shape=shape))
    chex.assert_trees_all_equal_shapes_and_dtypes(summed, x)
    assert (tiled * g).sum(dtype=dtype) == (x * summed).sum(dtype=dtype)


@both_modes
def test_zero_multiple(mode):
    assert mode(tfops.tile)(A(2, 3), [0, 2]).shape == (0, 6)
    same(mode(jax.grad(lambda x: tfops.tile(x, [0, 2]).sum()))(A(2, 3) / 1), np.zeros((2, 3)))
    assert mode(tfops.tile)(A(0, 0), [2**62, 2**62]).shape == (0, 0)


@both_modes
@pytest.mark.parametrize(
    ("x", "multiples", "error", "message"),
    [
        (A(2, 3), [-1, 2], ValueError, r"tile: multiples=\[-1, 2\] has a negative"),
        (A(2, 3), [2], ValueError, r"(?s)length 1.*rank 2.*\[1, 2\]"),
        (A(3), 2, ValueError, r"(?s)rank 0.*rank 1.*\[2\]"),
        (A(3), [2, 2], ValueError, r"length 2.*rank 1"),
        (A(3), [2.0], TypeError, r"multiples\[0\] must be an integer, but is 2.0"),
        (A(3), [True], TypeError, "multiples"),
        (A(3), [[2]], ValueError, "multiples"),
        (A(3), "2", TypeError, "multiples"),
        (A(3), None, TypeError, "multiples"),
        (A(3), {2}, TypeError, "no order"),
        (A(1, 1, 1), [2**22] * 3, ValueError, "too large"),
        (A(4), [2**62], ValueError, "too large"),
        (A(0, 4), [1, 2**62], ValueError, "too large"),
        (A(1), [2**64], ValueError, "too large"),
    ],
)
def test_refuses(mode, x, multiples, error, message):
    tfops.tile(A(3), [2])  # A warm cache must not let 2.0 pass for 2.
    with pytest.raises(error, match=message):
        mode(tfops.tile)(x, multiples)


def test_size_guard_counts_mapped_axes():
    tile = jax.vmap(lambda x: tfops.tile(x, [2**59]))
    with pytest.raises(ValueError, match="too large"):
        jax.eval_shape(tile, jnp.ones((8, 1)))


@pytest.mark.parametrize("tile", [tfops.tile, lambda x, m: tfops.tile(x, [m[0]])])
def test_traced_multiples_say_how_to_be_static(tile):
    with pytest.raises(TypeError, match=r"(?s)tile: multiples.* traced.*static_argnames"):
        jax.jit(tile)(A(3), np.array([2]))


@pytest.mark.parametrize(
    "multiples",
    [
        (2, 3),
        range(2, 4),
        np.array([2, 3], np.uint8),
        np.array([2, 0, 3])[::2],
        jnp.array([2, 3]),
        [np.int64(2), jnp.int32(3)],
    ],
)
def test_every_spelling_of_multiples(multiples):
    same(jax.jit(lambda x: tfops.tile(x, multiples))(A(2, 2)), np.tile(A(2, 2), (2, 3)))


def test_strided_and_byte_swapped_input():
    x = A(4, 6)[::2, ::-1].T
    same(tfops.tile(x, [1, 2]), np.tile(x, (1, 2)))
    same(tfops.tile(x.astype(">i4"), [1, 2]), np.tile(x, (1, 2)))


@both_modes
@pytest.mark.parametrize(
    ("args", "shape", "message"),
    [
        ((A(5), [2]), None, "not whole copies"),
        ((A(0), [0]), None, "shape="),
        ((A(4), [2]), [3], "not whole copies"),
        ((A(4), [2]), [2, 1], "rank 1"),
        ((A(0), [0]), [2**62], "too large"),
        ((A(4, dtype=bool), [2]), None, "cannot be summed"),
    ],
)
def test_tile_grad_refuses(mode, args, shape, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mode(lambda *args: tfops.tile_grad(*args, shape=shape))(*args)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("dtype", dtypes.NUMERIC, ids=str)
def test_copies_are_exact_to_the_bit(dtype):
    if dtype.itemsize == 1:
        x = np.array([-0.0, 0, 1, 1]).astype(dtype)
    else:
        # Signalling and quiet NaNs with payloads, -0.0 and a subnormal, for each float format.
        high = [(0x7F, 0x81), (0xFF, 0xF1), (0x7C, 0x01), (0x80, 0), (0, 0), (0xFF, 0xFF)]
        rows = [[(a != 0x80)] * (dtype.itemsize - 2) + [b, a] for a, b in high]
        x = np.array(rows, np.uint8).view(dtype).ravel()

    def copies(x):
        halves = tfops.split(tfops.tile(x, [3]), [1, -1])
        return [*halves, tfops.slice(x, [1], [3]), tfops.fill([2], x[0])]

    tiled = np.tile(x, 3)
    expected = [tiled[:1], tiled[1:], x[1:4], x[[0, 0]]]
    with jax.enable_x64(True):
        for results in (copies(x), jax.jit(copies)(x)):
            assert [np.asarray(y).tobytes() for y in results] == [y.tobytes() for y in expected]


def test_name_opens_a_scope():
    lowered = jax.jit(lambda x: tfops.tile(x, [2], "beams")).lower(A(2))
    assert "beams" in lowered.as_text(debug_info=True)
    with pytest.raises(TypeError, match="name must be a string"):
        tfops.tile(A(2), [2], 3)


test_traps = as_tensorflow(
    accepted={
        "stacked multiples": (lambda t, x: t.tile(x, t.stack([t.shape(x)[0], 1])), M),
        "least multiples": (lambda t, x: t.tile(x, [t.minimum(4, t.shape(x)[0]), 1]), M),
    },
    refused={
        "short multiples": (lambda t, x: t.tile(x, [2]), M),
        "long multiples": (lambda t, x: t.tile(x, [2, 1]), V),
    },
)


def test_uint16_is_tiled(tf):
    accepted_only_here(tf, lambda t: t.tile(t.constant(INTS.astype("uint16")), [2]))

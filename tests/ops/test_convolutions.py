import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfops
from support import A, accepted_only_here, agree, as_tensorflow, same

X, W = A(1, 3, 3, 2, dtype="f") % 5, A(2, 2, 2, 2, dtype="f") % 3
PADS = [[0, 0], [0, 0], [0, 1], [0, 1], [0, 0]]

test_as_tensorflow = as_tensorflow(
    accepted={
        "a stride past the edge": (lambda t, x: t.nn.conv2d(x, W, 5, "SAME"), X),
        "no channel multiplier": (
            lambda t, x: t.nn.depthwise_conv2d(x, W[..., :1], [1] * 4, "SAME"),
            X,
        ),
        "a pool's mean leaves out padding": (lambda t, x: t.nn.avg_pool(x, 2, 2, "SAME"), X),
        "a large pool": (
            lambda t, x: [t.nn.avg_pool(x, 5, 2, "SAME"), t.nn.max_pool(x, 5, 2, "SAME")],
            X,
        ),
        "a large depthwise filter": (
            lambda t, x: t.nn.depthwise_conv2d(x, np.tile(W, [5, 5, 1, 1]), [1] * 4, "SAME"),
            X,
        ),
        "a pool's first maximum": (lambda t, x: t.nn.max_pool(x * 0, 2, 1, "SAME"), X),
        "a pool in three dimensions": (
            lambda t, x: t.nn.max_pool(x[None], 2, 1, "SAME", "NDHWC"),
            X,
        ),
    },
    refused={
        "a stride over the batch": (lambda t, x: t.nn.conv2d(x, W, [2, 1, 1, 1], "SAME"), X),
        "padded channels": (lambda t, x: t.nn.conv2d(x, W, 1, [[0, 0]] * 3 + [[1, 0]]), X),
        "negative padding": (
            lambda t, x: t.nn.conv2d(x, W, 1, [[0, 0], [-1, 0]] + [[0, 0]] * 2),
            X,
        ),
        "too few channels": (lambda t, x: t.nn.conv2d(x[..., :1], W, 1, "SAME"), X),
        "a filter far too large": (lambda t, x: t.nn.conv2d(x, W, 1, "VALID", dilations=5), X),
        "another output_shape": (lambda t, x: t.nn.conv2d_transpose(x, W, [1, 7, 6, 2], 2), X),
        "a mean with explicit padding": (lambda t, x: t.nn.avg_pool(x, 2, 1, [[0, 0]] * 4), X),
        "padding as long as the pool": (
            lambda t, x: t.nn.max_pool(x, 2, 1, [[0, 0], [2, 0]] + [[0, 0]] * 2),
            X,
        ),
    },
)

pairs = st.lists(st.integers(1, 3), min_size=2, max_size=2)


@pytest.mark.heavy
@given(pairs, pairs, st.integers(3, 8), st.sampled_from(["SAME", "VALID"]))
def test_any_window(tf, quick_compiles, sizes, strides, length, padding):
    x, w = A(2, length, 6, 2, dtype="f") * 7 % 11, A(*sizes, 2, 3, dtype="f") % 5

    def steps(t, x, w):
        y = t.nn.conv2d(x, w, strides, padding)
        return [
            t.nn.conv2d_transpose(y, w, x.shape, strides, padding),
            t.nn.depthwise_conv2d(x, w, [1, strides[0], strides[0], 1], padding),
            t.nn.max_pool(x, sizes, strides, padding),
            t.nn.avg_pool(x, sizes, strides, padding),
            t.image.extract_patches(x, [1, *sizes, 1], [1, *strides, 1], [1] * 4, padding),
        ]

    assert agree(
        tf,
        lambda *xs: steps(tf, *xs),
        lambda *xs: steps(tfops, *xs),
        x,
        w,
        tolerance=16,
        gradient=True,
    )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("conv", [tfops.nn.conv2d, tfops.nn.depthwise_conv2d])
def test_a_narrow_filters_gradient_is_rounded_once(conv, dtype):
    x = jnp.ones((3, 20, 50, 2), dtype)
    gradient = jax.grad(lambda w: conv(x, w, 1, "SAME").astype("f").sum())
    same(jax.jit(gradient)(jnp.ones((1, 1, 2, 2), dtype)), np.full((1, 1, 2, 2), 3000, dtype))


@pytest.mark.parametrize("size", [2, 8])
def test_a_pool_keeps_nan_in_a_large_array(size):
    x = jnp.ones((1, 128, 128, 4)).at[0, 70, 70, 1].set(np.nan)
    assert np.isnan(jax.jit(lambda x: tfops.nn.max_pool(x, size, size, "VALID"))(x)).sum() == 1


def test_pooling_over_channels_is_refused():
    with pytest.raises(ValueError, match="must be 1"):
        tfops.nn.max_pool(X, [1, 1, 1, 2], [1, 1, 1, 2], "VALID")


@pytest.mark.parametrize(
    ("call", "plain"),
    [
        (
            lambda t: t.nn.conv1d(X[0], W[0], 1, [[0, 0], [0, 1], [0, 0]]),
            lambda t: t.nn.conv1d(X[0], W[0], 1, "SAME"),
        ),
        (
            lambda t: t.nn.conv3d(X[None], W[None], [1] * 5, PADS),
            lambda t: t.nn.conv3d(X[None], W[None], [1] * 5, "SAME"),
        ),
        (
            lambda t: t.nn.max_pool(X[None], [1, 2, 2], 1, PADS),
            lambda t: t.nn.max_pool(X[None], [1, 2, 2], 1, "SAME"),
        ),
        (
            lambda t: t.nn.conv3d(X[None], W[None], 2, "SAME"),
            lambda t: t.nn.conv3d(X[None], W[None], [1, 2, 2, 2, 1], "SAME"),
        ),
        (
            lambda t: t.image.extract_patches(X, 2, [1] * 4, [1] * 4, "VALID"),
            lambda t: t.image.extract_patches(X, [1, 2, 2, 1], [1] * 4, [1] * 4, "VALID"),
        ),
    ],
)
def test_explicit_padding_and_one_number_work_where_tensorflow_refuses_them(tf, call, plain):
    accepted_only_here(tf, call)
    same(call(tfops), plain(tf).numpy())


def test_depthwise_strides_may_differ(tf):
    accepted_only_here(tf, lambda t: t.nn.depthwise_conv2d(X, W, [1, 1, 2, 1], "VALID"))
    every = tfops.nn.depthwise_conv2d(X, W, 1, "VALID")
    same(tfops.nn.depthwise_conv2d(X, W, [1, 1, 2, 1], "VALID"), every[:, :, ::2])


@pytest.mark.heavy
@given(st.integers(1, 6), st.integers(1, 4), st.integers(1, 7), st.sampled_from(["NWC", "NCW"]))
def test_any_pool_along_one_axis(tf, quick_compiles, size, stride, length, data_format):
    def pools(t, x):
        order = [0, 2, 1] if t is tfops and data_format == "NCW" else [0, 1, 2]
        arguments = size, stride, "SAME", data_format if t is tfops else "NWC"
        return [
            t.transpose(pool(t.transpose(x, order), *arguments), order)
            for pool in (t.nn.max_pool1d, t.nn.avg_pool1d)
        ]

    x = A(2, length, 2, dtype="f") * 7 % 11 - 9
    assert agree(
        tf, lambda x: pools(tf, x), lambda x: pools(tfops, x), x, tolerance=16, gradient=True
    )


VOLUMES = (A(2, 5, 4, 7, 2, dtype="f") * 211 % 560 - 280) / 256  # No two are equal.

test_of_any_rank = as_tensorflow(
    accepted={
        "dilated maxima with ties": (
            lambda t, x: t.nn.pool(x, [2, 2], "MAX", dilations=[2, 3]),
            VOLUMES[0].round(),
        ),
        "dilated maxima of a volume": (
            lambda t, x: t.nn.pool(x, [2, 2, 3], "MAX", dilations=[3, 1, 2]),
            VOLUMES,
        ),
        "dilated means": (lambda t, x: t.nn.pool(x, [2, 2], "AVG", dilations=[2, 3]), VOLUMES[0]),
        "a mean leaves out padding": (lambda t, x: t.nn.pool(x, [3, 2], "AVG", [2, 2], "SAME"), X),
        "a dilated volume": (
            lambda t, x: t.nn.convolution(x, W[None], padding="SAME", dilations=[1, 2, 3]),
            (VOLUMES * 4).round(),
        ),
        "two batch axes": (lambda t, x: t.nn.convolution(x, W, 2), (VOLUMES * 4).round()),
    },
    refused={
        "strides and dilations": (lambda t, x: t.nn.convolution(x, W, 2, dilations=2), X),
        "no spatial axes": (lambda t, x: t.nn.convolution(x, W[0, 0]), X),
        "one number for a window": (lambda t, x: t.nn.pool(x, 2, "MAX"), X),
        "a window of another rank": (lambda t, x: t.nn.pool(x, [2], "MAX"), X),
        "strides past the window": (lambda t, x: t.nn.pool(x, [1, 1], "MAX", [2, 2]), X),
        "padded dilations": (
            lambda t, x: t.nn.pool(x, [2, 2], "MAX", None, "SAME", None, [2, 2]),
            X,
        ),
        "a mean of integers": (lambda t, x: t.nn.pool(x, [2, 2], "AVG"), A(1, 2, 2, 1)),
        "another type of pool": (lambda t, x: t.nn.pool(x, [2, 2], "SUM"), X),
    },
)


def test_a_dilated_pool_may_have_its_channels_first():
    x, options = VOLUMES[0], {"window_shape": [2, 2], "pooling_type": "MAX", "dilations": [2, 3]}
    found = tfops.nn.pool(np.moveaxis(x, -1, 1), data_format="NCHW", **options)
    same(np.moveaxis(found, 1, -1), tfops.nn.pool(x, **options))


def test_only_the_first_maximum_of_a_volume_has_a_gradient(tf):
    def peak(t, x):
        return t.reduce_sum(t.nn.pool(x, [1, 1, 2], "MAX"))

    with tf.GradientTape() as tape:
        tape.watch(x := tf.ones([1, 1, 1, 2, 1]))
        y = peak(tf, x)
    assert tape.gradient(y, x).numpy().ravel().tolist() == [1, 1]
    assert jax.grad(peak, 1)(tfops, x.numpy()).ravel().tolist() == [1, 0]

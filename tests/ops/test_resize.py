import jax
import numpy as np
import pytest

import tfops
from support import A, agree, as_tensorflow, ask, both_modes, cpu_mesh, same

METHODS = "bilinear nearest bicubic area lanczos3 lanczos5 gaussian mitchellcubic".split()
IMAGE = np.sin(A(1, 3, 4, 2, dtype="f"))

test_as_tensorflow = as_tensorflow(
    accepted={
        "a sample on each edge": (
            lambda t, x: t.image.crop_and_resize(x, [[0, 0, 1, 1.0]], [0], [3, 4]),
            IMAGE,
        ),
        "a turn backwards": (lambda t, x: t.image.rot90(x, -5), IMAGE),
        "wider integers": (
            lambda t, x: t.image.convert_image_dtype(x, "int16"),
            np.uint8([1, 255]),
        ),
        "narrower integers": (
            lambda t, x: t.image.convert_image_dtype(x, "int8"),
            np.int32([-1, 2**31 - 1]),
        ),
        "a uniform image": (lambda t, x: t.image.per_image_standardization(x), A(2, 2, 1) * 0 + 7),
    },
    refused={
        "a size of 0": (lambda t, x: t.image.resize(x, [0, 2]), IMAGE),
        "no channels": (lambda t, x: t.image.resize(x[0, 0], [2, 2]), IMAGE),
        "a fitted size of 0": (lambda t, x: t.image.resize(x[:, :1], [1, 1], "area", True), IMAGE),
        "a box in no image": (
            lambda t, x: t.image.crop_and_resize(x, [[0, 0, 1, 1.0]], [1], [2, 2]),
            IMAGE,
        ),
        "a crop outside": (lambda t, x: t.image.crop_to_bounding_box(x, 2, 0, 2, 2), IMAGE),
        "a target too small": (lambda t, x: t.image.pad_to_bounding_box(x, 1, 0, 3, 4), IMAGE),
    },
)


@pytest.mark.heavy
@pytest.mark.parametrize("method", METHODS)
def test_sizes_at_random(tf, quick_compiles, method):
    rng = np.random.default_rng(METHODS.index(method))
    sides = [*np.int32(2 ** rng.uniform(0, 9, (6, 4))).tolist(), [1, 300, 5, 1], [7, 6, 21, 6]]
    for height, width, *size in sides:
        image = rng.uniform(size=(height, width, 2)).astype("f")
        for antialias in (False, True):
            call = (image, size, method, False, antialias)
            # A position near 512 is rounded to 2**-15 of a pixel.
            same(
                tfops.image.resize(*call),
                ask(tf, tf.image.resize, call),
                0 if method == "nearest" else 512,
            )


@pytest.mark.heavy
def test_many_pixels_for_each_new_one(tf):
    images = np.sin(A(2, 41, 50, 2, dtype="f"))
    call = images, [3, 2], "bilinear", False, True
    assert agree(tf, tf.image.resize, tfops.image.resize, *call, tolerance=16, gradient=True)

    def gradient(x):
        return jax.grad(lambda x: (tfops.image.resize(x, *call[1:]) ** 2).sum())(x)

    expected, by_batch = gradient(images), jax.P("x")
    with jax.set_mesh(cpu_mesh(2)):
        sharded = jax.device_put(images, by_batch)
        for function in (gradient, jax.shard_map(gradient, out_specs=by_batch)):
            same(jax.jit(function)(sharded), expected, 16)


@pytest.mark.heavy
def test_a_flat_colour_stays_exact_and_nan_stays_local():
    flat = np.full((7, 9, 1), 255, "f")
    same(tfops.image.resize(flat, [23, 4]), np.full((23, 4, 1), 255, "f"))
    image = np.pad(np.float32([[[np.nan]]]), [(0, 63), (0, 63), (0, 0)])
    for method in METHODS:
        assert not np.isnan(tfops.image.resize(image, [32, 32], method, antialias=True)[8:]).any()


@both_modes
def test_samples_fall_off_the_edge_where_tensorflows_do(tf, mode):
    starts = np.random.default_rng(0).uniform(size=(200, 2))
    call = (
        np.ones((1, 38, 51, 1), "f"),
        np.float32(np.c_[starts, np.ones((200, 2))]),
        A(200) * 0,
        [7, 14],
    )
    expected = ask(tf, tf.image.crop_and_resize, call)
    assert not expected.all()
    same(mode(tfops.image.crop_and_resize)(*call), expected)


def test_limits():
    with pytest.raises(ValueError, match=r"2\*\*24"):
        tfops.image.resize(IMAGE, [1, 2**24 + 1])
    with pytest.raises(ValueError, match="without antialias"):
        tfops.image.resize(IMAGE, [2, 2], antialias=True, align_corners=True)
    with pytest.raises(TypeError, match="square"):
        jax.jit(tfops.image.rot90)(IMAGE, 1)


def test_a_traced_turn():
    turned = jax.jit(jax.vmap(tfops.image.rot90, (None, 0)))(x := A(3, 3, 1), A(6) - 1)
    same(turned, np.stack([np.rot90(x, k) for k in range(-1, 5)]))


def test_pixels_do_not_overflow_a_narrow_float():
    same(tfops.image.convert_image_dtype(np.uint16([65535]), "float16"), np.float16([1]))
    same(tfops.image.convert_image_dtype(np.ones(1, "bfloat16"), "uint8"), np.uint8([255]))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_pixels_convert_as_their_float32_values_do(tf, dtype):
    x = np.linspace(0, 1, 50).astype(dtype)
    for target in ("uint8", "int16", "float32"):
        expected = tf.image.convert_image_dtype(x.astype("f"), target)
        same(tfops.image.convert_image_dtype(x, target), expected)


def test_gray_keeps_float64():
    x = np.sin(A(2, 2, 3, dtype=float))
    with jax.enable_x64(True):
        same(tfops.image.rgb_to_grayscale(x), x @ [[0.2989], [0.587], [0.114]], 4)

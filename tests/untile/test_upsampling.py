"""A convolution of repeated pixels runs on the small image."""

import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tfops
from counting import check, noise
from support import same, untiled_for_certain

pytestmark = pytest.mark.usefixtures("quick_compiles")

IMAGE, KERNEL = noise(2, 10, 12, 32), noise(3, 3, 32, 32)


def convolve(x, kernel, strides=None, padding="SAME", **options):
    pixels = "HWD"[: x.ndim - 2]
    layouts = (f"N{pixels}C", f"{pixels}IO", f"N{pixels}C")
    strides = strides or [1] * len(pixels)
    return lax.conv_general_dilated(
        x, kernel, strides, padding, dimension_numbers=layouts, **options
    )


def repeated(x, *factors):
    for axis, factor in enumerate(factors, 1):
        x = jnp.repeat(x, factor, axis)
    return x


DOUBLINGS = {
    "jax.image.resize": lambda x: jax.image.resize(x, (2, 20, 24, 32), "nearest"),
    "repeat": lambda x: repeated(x, 2, 2),
    "tile": lambda x: jnp.tile(x[:, :, None, :, None], [1, 1, 2, 1, 2, 1]).reshape(2, 20, 24, 32),
    "tfops.image.resize": lambda x: tfops.image.resize(x, (20, 24), "nearest"),
    "indices": lambda x: x[:, np.arange(20) // 2][:, :, jnp.arange(24) // 2],
    "an activation after it": lambda x: jax.nn.relu(repeated(x, 2, 2)),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("double", DOUBLINGS.values(), ids=DOUBLINGS)
def test_each_way_to_upsample(double):
    check(lambda xs: convolve(double(xs[0]), xs[1]), (IMAGE, KERNEL), gain=9 / 4, gradient=True)


def test_a_resize_by_no_whole_factor_is_convolved_as_it_is():
    check(
        lambda x: convolve(jax.image.resize(x, (2, 25, 30, 32), "nearest"), KERNEL), IMAGE, gain=1
    )


@pytest.mark.heavy
def test_a_skip_connection_is_convolved_apart():
    def block(x):
        return convolve(
            jnp.concatenate([repeated(x, 2, 2), noise(2, 20, 24, 16)], -1), noise(3, 3, 48, 32)
        )

    check(block, IMAGE, gain=1.5, gradient=True)


SHAPES = {
    "audio": ((2, 64, 32), [8], [7], 3.9),
    "volumes": ((1, 6, 6, 6, 32), [2, 2, 2], [3, 3, 3], 27 / 8),
    "one axis of two": ((2, 10, 12, 32), [1, 3], [3, 3], 9 / 5),
    "phases that are alike": ((2, 10, 12, 32), [4, 4], [3, 3], 144 / 25),
}


@pytest.mark.heavy
@pytest.mark.parametrize(("shape", "factors", "taps", "gain"), SHAPES.values(), ids=SHAPES)
def test_any_rank_and_factor(shape, factors, taps, gain):
    arrays = noise(*shape), noise(*taps, 32, 32)
    check(lambda xs: convolve(repeated(xs[0], *factors), xs[1]), arrays, gain=gain, gradient=True)


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("seed", range(30))
def test_every_window_is_exact_at_the_borders(eager_to_rewrite, seed):
    rng = random.Random(seed)
    axes, groups = range(rng.randint(1, 2)), rng.choice([1, 1, 2])
    factors, taps = ([rng.randint(low, 5) for _ in axes] for low in (3, 1))
    strides, dilations = (
        [rng.choice(choices) for _ in axes] for choices in ([1, 1, 2, 3, 6], [1, 1, 2])
    )
    padding = [(rng.randint(-2, 7), rng.randint(-2, 7)) for _ in axes]
    options = {"rhs_dilation": dilations, "feature_group_count": groups}

    def function(x, kernel):
        return convolve(repeated(x, *factors), kernel, strides, padding, **options)

    args = (
        np.round(4 * noise(*shape))
        for shape in ([2, *(5 for _ in axes), 2], [*taps, 2 // groups, 4])
    )
    x, kernel = args
    same(untiled_for_certain(function)(x, kernel), jax.jit(function)(x, kernel))


def test_taps_that_are_added_up_do_not_overflow(eager_to_rewrite):
    x, kernel = np.full((1, 64, 32), 2.0**-100, "f"), np.full((3, 32, 32), 2.0**127, "f")
    found = untiled_for_certain(lambda x, kernel: convolve(repeated(x, 4), kernel))(x, kernel)
    same(found[0, :3, 0], np.float32([2, 3, 3]) * 2**32)


@pytest.mark.heavy
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_sixteen_bits_are_rounded_once(eager_to_rewrite, dtype):
    def function(x, kernel):
        return convolve(repeated(x, 2, 2), kernel)

    args = [np.round(n * x).astype(dtype) for n, x in ((2, IMAGE), (60, KERNEL))]
    same(untiled_for_certain(function)(*args), function(*map(np.float32, args)).astype(dtype))

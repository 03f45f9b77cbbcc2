"""The CPU's other forms of a convolution give what JAX's own convolution gives."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from jax import lax

import tfops
from support import same, untiled_for_certain
from tfops._kernels import convolving
from tfops._kernels.convolving import Walk, convolution_twin
from tfops._tf.control.tuning import tuned

pytestmark = [pytest.mark.cpu, pytest.mark.usefixtures("quick_compiles")]


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(convolving, "_MOST_PRODUCTS", 0)
    monkeypatch.setattr(convolving, "_BLOCK", 1)


def whole_numbers(*shape):
    """Their sums are exact in any order."""
    return np.random.default_rng(0).integers(-3, 4, shape).astype(np.float32)


def with_gradient(function, *arrays):
    result, pull_back = jax.vjp(function, *arrays)
    return [result, *pull_back(whole_numbers(*result.shape))]


steps = st.sampled_from([1, 1, 1, 2, 3])
pads = st.integers(-1, 4)
axes = st.tuples(
    st.integers(1, 6),
    st.integers(1, 4),
    st.builds(Walk, steps, st.tuples(pads, pads), st.integers(1, 3), steps),
)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(("rank", "groups"), [(2, 1), (2, 3), (3, 1), (1, 1), (1, 3)])
@given(data=st.data())
def test_any_window_in_any_layout(rank, groups, data):
    lengths, sizes, walks = zip(*(data.draw(axes) for _ in range(rank)), strict=True)
    assume(min(map(Walk.places, walks, lengths, sizes)) > 0)
    orders = [tuple(data.draw(st.permutations(range(rank + 2)))) for _ in range(3)]
    x = whole_numbers(4, max(groups, 2), *lengths).transpose(np.argsort(orders[0]))
    kernel = whole_numbers(3, max(groups, 2) // groups, *sizes).transpose(np.argsort(orders[1]))

    strides, padding, spreads, dilations = zip(*walks, strict=True)
    convolve = functools.partial(
        lax.conv_general_dilated,
        window_strides=strides,
        rhs_dilation=dilations,
        feature_group_count=groups,
        dimension_numbers=lax.ConvDimensionNumbers(*orders),
    )

    def on_explicit_zeros(x, kernel):
        gaps = [(0, 0, 0)] * 2 + [(*walk.padding, walk.spread - 1) for walk in walks]
        padded = lax.pad(x, 0.0, [gaps[axis] for axis in np.argsort(orders[0])])
        return convolve(padded, kernel, padding="VALID")

    whole = functools.partial(convolve, padding=padding, lhs_dilation=spreads)
    forms = functools.partial(convolution_twin.call, whole), on_explicit_zeros
    same(*(jax.jit(functools.partial(with_gradient, f))(x, kernel) for f in forms))


def test_a_padding_that_shifts_the_image_away():
    def total(kernel, x):
        def convolve(x, kernel):
            padding = [(0, 0), (0, 0), (1, -1)]
            return lax.conv_general_dilated(x, kernel, [1] * 3, padding, [2, 1, 1])

        return convolution_twin.call(convolve, x, kernel).sum()

    kernel, x = np.ones((3, 2, 1, 1, 1), "f"), np.ones((4, 2, 2, 1, 1), "f")
    same(jax.jit(jax.grad(total))(kernel, x), np.zeros_like(kernel))


@pytest.mark.parametrize(("side", "stride", "pad"), [(3, 1, [3, 1]), (3, 2, [1, 0])])
def test_the_gradient_of_a_lopsided_padding(side, stride, pad):
    arrays, pads = (
        (whole_numbers(2, side, side, 2), whole_numbers(3, 3, 2, 3)),
        [[0, 0], pad, pad, [0, 0]],
    )
    same(
        with_gradient(lambda x, w: tfops.nn.conv2d(x, w, stride, pads), *arrays),
        with_gradient(lambda x, w: tfops.nn.conv2d(jnp.pad(x, pads), w, stride, "VALID"), *arrays),
    )


LAYERS = {
    "conv3d": (
        lambda x, w: tfops.nn.conv3d(x, w, [1, 2, 1, 2, 1], "SAME"),
        whole_numbers(2, 4, 3, 5, 2),
        whole_numbers(3, 2, 3, 2, 4),
    ),
    "conv2d_transpose": (
        lambda x, w: tfops.nn.conv2d_transpose(x, w, [2, 9, 8, 3], 2),
        whole_numbers(2, 5, 4, 2),
        whole_numbers(3, 3, 3, 2),
    ),
}


@pytest.mark.parametrize(("layer", "x", "w"), LAYERS.values(), ids=LAYERS)
def test_only_a_cpu_gets_other_convolutions(layer, x, w):
    traced = jax.jit(functools.partial(with_gradient, layer)).trace(x, w)
    cpu, gpu = (traced.lower(lowering_platforms=(on,)).as_text() for on in ("cpu", "cuda"))
    assert gpu.count("stablehlo.convolution") == 3
    assert "lhs_dilate = [2" in gpu
    assert "lhs_dilate = [2" not in cpu
    assert "[b, 0, 1, 2, f]" not in cpu


@pytest.mark.parametrize(("layer", "x", "w"), LAYERS.values(), ids=LAYERS)
def test_mapping_either_operand(layer, x, w):
    expected = jnp.stack([layer(x, w), -layer(x, w)])
    same(jax.vmap(layer, (0, None))(np.stack([x, -x]), w), expected)
    same(jax.vmap(layer, (None, -1))(x, np.stack([w, -w], -1)), expected)


def test_a_tf_function_has_no_depthwise_convolution_left():
    def layer(x, w):
        return lax.conv_general_dilated(x, w, [2, 2], "SAME", feature_group_count=3)

    arrays = whole_numbers(2, 3, 8, 8), whole_numbers(3, 1, 3, 3)
    program = jax.make_jaxpr(functools.partial(with_gradient, layer))(*arrays)
    step = jax.jit(lambda *xs: tuned(program, xs))
    assert "stablehlo.convolution" not in step.lower(*arrays).as_text()
    same(step(*arrays), with_gradient(layer, *arrays))


def test_an_infinity_reaches_only_its_own_window():
    layer, x, w = LAYERS["conv2d_transpose"]
    result = layer(jnp.asarray(x).at[0, 2, 1, 0].set(np.inf), np.ones_like(w))
    assert (np.isinf(result).sum(), np.isnan(result).sum()) == (3 * 3 * 3, 0)


def test_untile_sees_through_conv3d():
    layer, x, w = LAYERS["conv3d"]

    def model(x):
        return layer(tfops.tile(x, [512, 1, 1, 1, 1]), w)

    rewritten = jax.jit(untiled_for_certain(model))
    same(rewritten(x[:1]), model(x[:1]))
    (conv,) = (eqn for eqn in rewritten.trace(x[:1]).jaxpr.eqns if "conv" in eqn.primitive.name)
    assert conv.invars[0].aval.shape[0] == 1

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfops
from support import (
    BYTES,
    INTS,
    A,
    M,
    agree,
    as_tensorflow,
    both_modes,
    run_python,
    same,
)
from tfops._core import dtypes

pytestmark = pytest.mark.usefixtures("quick_compiles")

dims = st.lists(st.sampled_from([-1, 0, 1, 1, 2, 2, 3]), max_size=4)
some_dtypes = st.sampled_from(dtypes.BOOL + dtypes.NUMBER)


@pytest.mark.heavy
@given(dims, st.sampled_from([3, 2.5, True, 1j, "ab", [1], np.array(2, "f2"), np.array(2.0)]))
def test_fill_matches_tensorflow(tf, x64, dims, value):
    agree(tf, tf.fill, tfops.fill, dims, value, gradient=True)


@pytest.mark.heavy_after(1)
@given(dims, some_dtypes, st.sampled_from(["zeros", "ones"]))
def test_zeros_and_ones_match_tensorflow(tf, x64, dims, dtype, name):
    agree(tf, getattr(tf, name), getattr(tfops, name), dims, dtype)
    like = A(*np.abs(dims).astype(int), dtype="float32")
    for args in [(like, dtype), (like.astype(dtype),)]:
        assert agree(tf, getattr(tf, f"{name}_like"), getattr(tfops, f"{name}_like"), *args)


def test_every_dtype_has_tensorflows_name(tf):
    for ours, theirs in [
        (tfops.dtypes, tf.dtypes),
        (tfops.dtypes.experimental, tf.dtypes.experimental),
    ]:
        for name, dtype in vars(theirs).items():
            if isinstance(dtype, tf.DType) and hasattr(jnp, dtype.name):
                assert getattr(tfops, name) == getattr(ours, name) == dtype.as_numpy_dtype
                assert tfops.zeros([1], dtype).dtype == dtypes.narrowed(getattr(tfops, name))


@pytest.mark.parametrize("dtype", ["float16", "Float16", "half", np.float16, jnp.float16])
def test_every_spelling_of_a_dtype(dtype):
    assert tfops.ones([1], dtype).dtype == tfops.float16


def test_results_are_never_weak():
    results = [tfops.fill([2], 3), jax.jit(lambda v: tfops.fill([2], v))(3)]
    results += [tfops.tile(jnp.full(2, 3), [1]), tfops.zeros_like(jnp.full(2, 3))]
    assert [(x.dtype, x.weak_type) for x in results] == [(np.int32, False)] * 4


@both_modes
@pytest.mark.parametrize("value", [2**40, np.int64(2**40), np.uint64(2**40)])
def test_large_integer(mode, value):
    with pytest.raises(ValueError, match="jax_enable_x64"):
        mode(tfops.fill)([2], value)
    with jax.enable_x64(True):
        same(mode(tfops.fill)([2], value), np.full(2, value))


@both_modes
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tfops.fill([2], [1, 2]), "value must be a scalar"),
        (lambda: tfops.fill([2], None), "value must be an array"),
        (lambda: tfops.fill([2.5], 1), r"fill: dims\[0\]"),
        (lambda: tfops.zeros([2.0]), r"zeros: shape\[0\]"),
        (lambda: tfops.zeros([2, None]), r"zeros: shape\[1\]"),
        (lambda: tfops.ones([-1]), "ones: shape"),
        (lambda: tfops.fill([2**22] * 3, 1.0), "too large"),
        (lambda: tfops.zeros([0, 2**62]), "too large"),
        (lambda: tfops.fill([2], 2**70), "does not fit"),
        (lambda: tfops.fill([2], 300, dtype="uint8"), "does not fit in uint8"),
        (lambda: tfops.fill([2], 1e6, dtype="float16"), "does not fit in float16"),
        (lambda: tfops.fill([2], 1.5, dtype="int32"), "cannot become int32"),
        (lambda: tfops.zeros([2], "flaot32"), "Did you mean float32"),
    ],
)
def test_refuses(mode, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mode(call)()


def test_fill_rounds_to_a_given_dtype_and_stays_differentiable():
    def total(value):
        return tfops.fill([3], value, dtype=tfops.bfloat16).sum().astype(np.float32)

    assert jax.jit(jax.value_and_grad(total))(np.float32(0.5)) == (1.5, 3)


def test_like_ops_ignore_values():
    x = jnp.array([np.nan, np.inf])
    same(jax.jit(tfops.zeros_like)(x), np.zeros(2))
    same(jax.grad(lambda x: tfops.ones_like(x).sum())(x), np.zeros(2))


@pytest.mark.heavy
def test_a_merely_huge_result_raises():
    script = """
import jax, tfops
for make in [
    lambda: tfops.fill([2**46], 1.0),
    lambda: tfops.fill([2**61 - 1], 1.0),
    lambda: tfops.ones([2**62 - 1], "bfloat16"),
    lambda: tfops.ones([2**63 - 1], "bool"),
    lambda: tfops.tile(tfops.ones([3, 3], "bfloat16"), [2**29, 2**29]),
    lambda: tfops.fill([2**50], "ab"),
]:
    try:
        jax.block_until_ready(make())
    except (ValueError, RuntimeError):
        print("caught")
"""
    assert run_python("-c", script).stdout.split() == ["caught"] * 6


test_traps = as_tensorflow(
    accepted={
        "doubled shape": (lambda t, x: t.fill(t.shape(x) * 2, 1.0), M),
        "large fill": (lambda t, x: t.fill([2], 2**40), M),
    },
    refused={
        "fill with an array": (lambda t, x: t.fill([2, 2], x), INTS),
        "fill beside bytes": (lambda t, x: t.add(t.fill([2], 300), x), BYTES),
    },
)


def test_a_traced_value_may_widen_but_not_narrow():
    same(jax.jit(lambda v: tfops.fill([1], v, dtype="int32"))(np.int8(3)), np.int32([3]))
    with pytest.raises(TypeError, match="int32 where int8 is needed"):
        jax.jit(lambda v: tfops.fill([1], v, dtype="int8"))(np.int32(3))

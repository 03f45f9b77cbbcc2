import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfops
from support import A, M, V, agree, as_tensorflow, same

test_as_tensorflow = as_tensorflow(
    accepted={
        "frames with gaps": (lambda t, x: t.signal.frame(x, 2, 3, True, 9), V),
        "frames side by side": (lambda t, x: t.signal.frame(x, 4, 4), V),
        "a frame too long": (lambda t, x: t.signal.frame(x, 7, 1), V),
        "time first": (lambda t, x: t.reverse_sequence(x, [2, 0, 1], 0, 1), M),
    },
    refused={
        "a step of 0": (lambda t, x: t.signal.frame(x, 2, 0), V),
        "a length too long": (lambda t, x: t.reverse_sequence(x, [4, 0], 1), M),
        "no seq_axis": (lambda t, x: t.reverse_sequence(x, [1, 0]), M),
        "a position outside": (lambda t, x: t.strided_slice(x, [6], [7], shrink_axis_mask=1), V),
    },
)

bounds = st.tuples(st.integers(-4, 4), st.integers(-4, 4), st.sampled_from([1, 2, -1, -3]))


@given(
    st.lists(bounds, min_size=1, max_size=3),
    st.lists(st.sampled_from([0, 0, 1, 2, 4, 5]), min_size=5, max_size=5),
)
def test_any_masks(tf, quick_compiles, index, masks):
    begin, end, strides = map(list, zip(*index, strict=True))
    masks = [mask % 2 ** len(index) for mask in masks]
    agree(tf, tf.strided_slice, tfops.strided_slice, A(3, 4, 2), begin, end, strides, *masks)


def test_a_broadcast_shape_is_static():
    def zeros(x, y):
        return tfops.zeros(tfops.broadcast_dynamic_shape(tfops.shape(x), tfops.shape(y)))

    same(jax.jit(zeros)(A(2, 1), A(3)), np.zeros((2, 3), "f"))
    assert tfops.broadcast_static_shape([0, 1], np.int64([3])) == (0, 3)


@pytest.mark.parametrize("step", [-1, 0])
def test_a_step_that_is_too_small_names_the_least_one(step):
    with pytest.raises(ValueError, match=f"frame_step={step} .* must be 1 or more"):
        tfops.signal.frame(V, 2, step)

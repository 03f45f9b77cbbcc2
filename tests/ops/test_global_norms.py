import jax
import numpy as np
import pytest

import tfops
from support import M, V, as_tensorflow, refused_only_here, same

test_as_tensorflow = as_tensorflow(
    accepted={
        "None is passed over": (lambda t, x: t.linalg.global_norm([None, x, x[0]]), M),
        "an infinity spoils all": (
            lambda t, x: t.clip_by_global_norm([x, t.constant(np.inf)], 1.0),
            V,
        ),
        "one norm of zeros": (lambda t, x: t.clip_by_norm(x, 1.0), V * 0),
        "a negative limit for one norm": (lambda t, x: t.clip_by_norm(x, -1.0, [0]), M),
        "no limit for one norm": (lambda t, x: t.clip_by_norm(x, np.inf), M),
        "zeros": (lambda t, x: t.clip_by_global_norm([x], 1.0), V * 0),
    },
    refused={"no list": (lambda t, x: t.linalg.global_norm(x), M)},
)


def test_none_keeps_its_place():
    (first, second), norm = tfops.clip_by_global_norm([None, [3.0, 4.0]], 2.5)
    assert first is None
    same([second, norm], [np.float32([1.5, 2]), np.float32(5)])


@pytest.mark.parametrize("unit", [2.0**100, 2.0**-100])
def test_the_squares_need_not_fit(unit):
    def norm(x):
        return tfops.linalg.global_norm([[3 * unit], 0.0, x])

    assert norm(4 * unit) == jax.jit(norm)(4 * unit) == 5 * unit


def test_the_gradient_at_zero_is_zero():
    same(jax.grad(lambda x: tfops.linalg.global_norm([x]))(V * 0), V * 0)


def test_a_negative_limit_is_refused(tf):
    refused_only_here(tf, lambda t: t.clip_by_global_norm([V], -1.0))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_in_tf_it_gives_a_list_of_tensors(dtype):
    t = tfops.tf
    clipped, norm = t.clip_by_global_norm([None, t.constant([3.0, 4.0], dtype)], 2.5)
    assert type(clipped) is list and clipped[0] is None
    assert [(t.is_tensor(y), y.dtype.name) for y in (clipped[1], norm)] == [(True, dtype)] * 2
    assert clipped[1].numpy().tolist() == [1.5, 2]


@pytest.mark.parametrize(
    "function",
    [
        tfops.norm,
        tfops.math.l2_normalize,
        tfops.math.reduce_std,
        lambda x: tfops.clip_by_norm(x, 1.0),
        lambda x: tfops.nn.embedding_lookup(x[None], [0], max_norm=1.0),
    ],
    ids=["norm", "l2_normalize", "reduce_std", "clip_by_norm", "max_norm"],
)
def test_a_huge_constant_is_scaled_before_it_is_squared(function):
    x = np.float32([3, 4]) * 2.0**100
    np.testing.assert_allclose(jax.jit(lambda: function(x))(), function(x), 1e-6, equal_nan=False)


def test_each_row_may_have_a_limit_of_its_own():
    same(tfops.clip_by_norm([[6.0, 8.0]] * 2, [[5.0], [20.0]], 1), np.float32([[3, 4], [6, 8]]))
    with pytest.raises(ValueError, match="not within"):
        tfops.clip_by_norm([6.0, 8.0], [[5.0], [20.0]])

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, M, V, as_tensorflow, same

ZEROS = np.float32([0, 2, 3, 0, 0, 5])
IDS = [0, 0, 0, 2, 2, 2]

test_as_tensorflow = as_tensorflow(
    accepted={
        "zeros in a product": (lambda t, x: t.math.unsorted_segment_prod(x, IDS, 4), ZEROS),
        "an empty maximum": (lambda t, x: t.math.segment_max(-x, IDS), ZEROS),
        "an infinite maximum": (lambda t, x: t.math.segment_max(x, [0]), np.float32([-np.inf])),
        "an empty minimum": (lambda t, x: t.math.unsorted_segment_min(x, IDS, 4), A(6)),
        "an integer mean": (lambda t, x: t.math.segment_mean(-x, IDS), A(6) ** 2),
        "one id for all": (lambda t, x: t.math.unsorted_segment_sum(x, 1, 2), M),
        "a fixed number of bins": (lambda t, x: t.math.bincount(x, None, 3, 3), A(6)),
        "ties in a scatter": (
            lambda t, x: t.tensor_scatter_nd_max(x, [[1], [1]], t.gather(x, [1, 1])),
            V,
        ),
    },
    refused={
        "unsorted ids": (lambda t, x: t.math.segment_sum(x, [1, 0]), M),
        "a negative sorted id": (lambda t, x: t.math.segment_sum(x, [-1, 0]), M),
        "an id too high": (lambda t, x: t.math.unsorted_segment_sum(x, [0, 2], 2), M),
        "a negative bin": (lambda t, x: t.math.bincount([-1, 0], x[:2]), V),
        "too few weights": (lambda t, x: t.math.bincount([1, 0], x), V),
    },
)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("reduce", "expected"),
    [
        (lambda x: tfops.math.unsorted_segment_sum(x, np.zeros(3000, int), 1), 3000),
        (lambda x: tfops.math.segment_mean(x, np.zeros(3000, int)), 1),
        (lambda x: tfops.tensor_scatter_nd_add(x[:1] * 0, np.zeros((3000, 1), int), x), 3000),
        (lambda x: tfops.add_n([x[:1]] * 300), 300),
    ],
)
def test_many_narrow_terms_are_rounded_once(reduce, expected):
    same(reduce(jnp.ones(3000, "bfloat16")), np.full(1, expected, "bfloat16"))


def test_the_mean_of_integers_fits_where_their_sum_does_not():
    same(tfops.math.segment_mean(np.int32([2**31 - 1] * 3), [0, 0, 0]), np.int32([2**31 - 1]))


def test_a_traced_id_out_of_range_is_dropped():
    mean = jax.jit(lambda ids: tfops.math.unsorted_segment_mean(V, ids, 2))
    same(mean(np.int32([-1, 0, 2, 0, 1, -2])), np.float32([2, 4]))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bin_must_be_finite(value):
    with pytest.raises(ValueError, match="arr holds NaN or an infinity"):
        tfops.math.bincount(np.float32([1, value]))

import jax
import numpy as np
import pytest

import tfops
from support import V, agree, as_tensorflow, same

test_as_tensorflow = as_tensorflow(
    accepted={
        "no values": (lambda t, x: t.histogram_fixed_width(x, [0.0, 1.0], 3), V[:0]),
        "one bin": (lambda t, x: t.histogram_fixed_width(x, [1.0, 2.0], 1), V),
    },
    refused={
        "no bins": (lambda t, x: t.histogram_fixed_width(x, [0.0, 1.0], 0), V),
        "ends in falling order": (lambda t, x: t.histogram_fixed_width(x, [1.0, 0.0]), V),
        "three ends": (lambda t, x: t.histogram_fixed_width(x, [0.0, 1.0, 2.0]), V),
    },
)


@pytest.mark.parametrize(("low", "high", "count"), [(0, 1, 10), (-0.3, 0.7, 49), (0, 255, 256)])
def test_values_beside_the_edges_fall_as_in_tensorflow(tf, low, high, count):
    edges = np.linspace(low, high, count + 1, dtype="f")
    values = np.stack([np.nextafter(edges, -999), edges, np.nextafter(edges, 999)])
    ours, ends = tfops.histogram_fixed_width, np.float32([low, high])
    assert agree(tf, tf.histogram_fixed_width, ours, values, ends, count)


def test_the_pixels_of_an_image_fall_as_in_tensorflow(tf):
    pixels = np.arange(256, dtype="i").repeat(np.arange(256))
    assert agree(tf, tf.histogram_fixed_width, tfops.histogram_fixed_width, pixels, [0, 255], 256)


def test_extreme_values_count_at_the_nearer_end():
    same(tfops.histogram_fixed_width([-np.inf, 3e38, np.inf], [0.0, 1.0], 2), np.int32([1, 2]))
    same(tfops.histogram_fixed_width([-5, 2**31 - 1], [-(2**31), 2**31 - 1], 2), np.int32([1, 1]))


def test_nan_belongs_in_no_bin():
    def count(x):
        return tfops.histogram_fixed_width(x, [0.0, 1.0], 2)

    with pytest.raises(ValueError, match=r"values\[1\] = nan"):
        count(x := np.float32([0, np.nan]))
    same(jax.jit(count)(x), np.int32([-(2**31)] * 2))

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, M, V, as_tensorflow, both_modes, same

test_as_tensorflow = as_tensorflow(
    accepted={
        "nothing kept": (lambda t, x: t.boolean_mask(x, [False, False]), M),
        "numbers as a mask": (lambda t, x: t.boolean_mask(x, [0.5, 0, -2], 1), M),
        "an empty part": (lambda t, x: t.dynamic_partition(x, [2, 2], 3), M),
        "one label for all": (lambda t, x: t.dynamic_partition(x, 1, 2), M),
        "the last slice wins": (lambda t, x: t.dynamic_stitch([[1, 1], 0], [x, x[0] * 2]), M),
    },
    refused={
        "a scalar mask": (lambda t, x: t.boolean_mask(x, True), M),
        "a short mask": (lambda t, x: t.boolean_mask(x, [True]), M),
        "a label too high": (lambda t, x: t.dynamic_partition(x, [0, 2], 2), M),
        "a negative label": (lambda t, x: t.dynamic_partition(x, [0, -1], 2), M),
        "a negative row": (lambda t, x: t.dynamic_stitch([[0, -1]], [x]), M),
        "unlike slices": (lambda t, x: t.dynamic_stitch([[0, 1], 2], [x, x]), M),
        "unique of a matrix": (lambda t, x: t.unique(x), M),
    },
)

# Each gives a list of arrays, from a vector of integers.
BY_THE_DATA = {
    "boolean_mask": lambda n, **size: [tfops.boolean_mask(n + 1, n > 0, **size)],
    "where": lambda n, **size: [tfops.where(n, **size)],
    "dynamic_partition": lambda n, **size: tfops.dynamic_partition(n + 1, n % 2, 2, **size),
    "dynamic_stitch": lambda n, **size: [tfops.dynamic_stitch([n], [n + 1], **size)],
    "unique": lambda n, **size: [tfops.unique(n + 1, **size).y],
    "repeat": lambda n, **size: [tfops.repeat(n + 1, n, **size)],
    "segment_sum": lambda n, **size: [tfops.math.segment_sum(n + 1, n, **size)],
    "bincount": lambda n, **size: [tfops.math.bincount(n, **size)],
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("call", BY_THE_DATA.values(), ids=BY_THE_DATA)
def test_a_length_that_depends_on_traced_data_takes_a_size(quick_compiles, call):
    n = np.int32([0, 1, 1, 3, 4])
    whole = [np.asarray(y) for y in call(n)]
    same(jax.jit(lambda: call(n))(), whole)
    with pytest.raises(TypeError, match="Pass size="):
        jax.jit(call)(n)
    for size in (0, 2, 12):
        padded = [
            np.concatenate([y, np.zeros((size, *y.shape[1:]), y.dtype)])[:size] for y in whole
        ]
        same(jax.jit(lambda n, size=size: call(n, size=size))(n), padded)


def test_a_mask_made_from_what_is_differentiated_eagerly():
    same(jax.grad(lambda x: tfops.boolean_mask(x, x > 3).sum())(V), np.float32(V > 3))


def test_stitch_undoes_partition_under_jit():
    def round_trip(x, labels):
        parts = tfops.dynamic_partition(x, labels, 3, size=[4, 5, 6])
        rows = tfops.dynamic_partition(jnp.arange(6) + 1, labels, 3, size=[4, 5, 6])
        return tfops.dynamic_stitch([each - 1 for each in rows], parts, size=6)

    same(jax.jit(round_trip)(V + 1, np.int32([2, 0, 2, 1, 0, 7])), np.float32([1, 2, 3, 4, 5, 0]))


@pytest.mark.heavy_after(1)
@both_modes
@pytest.mark.parametrize(
    "x",
    [
        np.float32([np.nan, 0, -0.0, np.nan, np.inf, 0]),
        np.array([b"ab", b"a", b"ab\0", b"", b"ba", b"a", b"ab"], object),
        np.random.default_rng(0).integers(-40, 40, 300, np.int32),
        A(0),
        A(1),
    ],
    ids="floats strings many none one".split(),
)
def test_unique_keeps_the_order_of_first_occurrence(tf, mode, x):
    y, idx = (each.numpy() for each in tf.unique(x))
    same(mode(tfops.unique)(tfops.constant(x), size=len(y)), [y, idx])


def test_traced_counts_whose_sum_overflows():
    repeat = jax.jit(lambda counts: tfops.repeat([1, 2, 3, 4], counts, size=3))
    same(repeat(np.int32([1, 2**31 - 1, 2**31 - 1, 2])), np.int32([1, 2, 2]))

import jax
import numpy as np
import pytest

import tfops
from support import A, as_tensorflow, from_tensorflow, refused_only_here, same

WHOLE, SIZE = np.float32([[[0, 0, 1, 1]]]), np.int32([30, 40, 3])
OBJECTS = np.float32([[[0.1, 0.2, 0.4, 0.5], [0.6, 0.6, 0.6, 0.9], [0.7, 0.1, 1, 0.3]]])


def crop(t, size, boxes=WHOLE, **options):
    return t.image.stateless_sample_distorted_bounding_box(size, boxes, [1, 2], **options)


test_as_tensorflow = as_tensorflow(
    accepted={
        "odd differences": (lambda t, x: t.image.resize_with_crop_or_pad(x, 2, 5), A(5, 2, 1)),
        "one pixel": (crop, np.int32([1, 1, 3])),
        "no crop covers enough": (lambda t, x: crop(t, x, min_object_covered=2.0), SIZE),
    },
    refused={
        "no rows": (lambda t, x: t.image.resize_with_crop_or_pad(x, 0, 5), A(5, 2, 1)),
        "no channels in the size": (crop, SIZE[:2]),
        "no boxes": (lambda t, x: crop(t, x, WHOLE[:, :0]), SIZE),
        "a box outside": (lambda t, x: crop(t, x, WHOLE * 2), SIZE),
        "an area above 1": (lambda t, x: crop(t, x, area_range=[0.5, 2.0]), SIZE),
        "no attempts": (lambda t, x: crop(t, x, max_attempts=0), SIZE),
    },
)


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(
    ("boxes", "options"),
    [
        (WHOLE, (0.1, [3 / 4, 4 / 3], [0.08, 1.0], 10)),
        (OBJECTS, (0.8, [0.2, 5.0], [0.01, 0.5], 100)),
        (OBJECTS, (0.0, [1.0, 1.0], [0.9, 1.0], 3)),
        (OBJECTS, (0.3, [2.0, 0.5], [0.25, 0.25], 20)),
    ],
)
def test_each_seed_gives_tensorflows_crop(tf, boxes, options):
    rng = np.random.default_rng(0)
    sizes = np.int32(np.exp(rng.uniform(0.7, 8.5, (500, 1)) + rng.uniform(-0.7, 0.7, (500, 3))))
    seeds = rng.integers(-(2**31), 2**31, (500, 2), np.int32)

    def draw(size, seed, t=tfops):
        return t.image.stateless_sample_distorted_bounding_box(size, boxes, seed, *options)

    expected = [from_tensorflow(draw(*each, tf)) for each in zip(sizes, seeds, strict=True)]
    same(jax.jit(jax.vmap(draw))(sizes, seeds), [*map(np.stack, zip(*expected, strict=True))])


def test_areas_in_falling_order_are_refused(tf):
    refused_only_here(tf, lambda t: crop(t, SIZE, area_range=[0.9, 0.1]))


def draws(**options):
    draw = tfops.tf.image.sample_distorted_bounding_box
    return [draw([300, 400, 3], WHOLE, **options).bboxes for _ in range(2)]


def test_the_stateful_op_draws_anew_unless_it_has_a_seed():
    ported = tfops.port(draws, random=True)
    first, second = ported(key := jax.random.key(0))
    assert (first != second).any()
    same(jax.jit(ported)(key), [first, second])
    assert (ported(jax.random.key(1))[0] != first).any()
    same(*ported(key, seed=5))


def test_the_stateful_op_needs_a_key():
    with pytest.raises(ValueError, match="sample_distorted_bounding_box: there is no key"):
        tfops.port(draws)()


def test_version_1_has_two_seeds():
    def draw(*seeds):
        v1 = tfops.tf.compat.v1
        return v1.image.sample_distorted_bounding_box([300, 400, 3], WHOLE, *seeds).bboxes

    ported = tfops.port(lambda: [draw(1, 2), draw(1, 2), draw(1, 3), draw(2, 1)], random=True)
    first, *others = ported(jax.random.key(0))
    assert [bool((first == y).all()) for y in others] == [True, False, False]

import jax
import numpy as np
import pytest

import tfops
from support import ask, same

image = tfops.image


def scene(shape, spread, seed=0):
    """Boxes and their scores. The less they are spread, the more of them are suppressed."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, spread, (*shape, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(0.2, 0.4, (*shape, 2))], -1)
    return np.float32(boxes), np.float32(
        rng.permutation(np.prod(shape)).reshape(shape) / np.prod(shape)
    )


# In a crowd, the best few hundred candidates do not hold enough, and more rounds are needed.
spreads = pytest.mark.parametrize("spread", [0.1, 0.4, 5])


@pytest.mark.heavy
@spreads
def test_plain(tf, spread):
    boxes, scores = scene([3000], spread)
    boxes[::3] = boxes[::3, [2, 1, 0, 3]]
    boxes[::7, 2] = boxes[::7, 0]
    scores = np.round(scores - 0.5, 2)
    scores[::11] = np.resize([np.nan, -np.inf, -0.0], len(scores[::11]))
    for kept in (slice(None), np.arange(3000) % 7 > 0):
        call = (boxes[kept], scores[kept], 40, 0.3, -0.25)
        same(image.non_max_suppression(*call), ask(tf, tf.image.non_max_suppression, call))


@pytest.mark.heavy
@spreads
def test_padded(tf, spread):
    boxes, scores = scene([2, 700], spread)
    boxes[:, 5::5] = 0
    call = (boxes, scores, 30, 0.4, 0.1, True)
    same(
        image.non_max_suppression_padded(*call), ask(tf, tf.image.non_max_suppression_padded, call)
    )


@pytest.mark.heavy
@spreads
@pytest.mark.parametrize("own", [1, 3])
def test_combined(tf, spread, own):
    call = (scene([2, 900, own], spread)[0], scene([2, 900, 3], 1)[1], 20, 50, 0.3, 0.2)
    same(
        image.combined_non_max_suppression(*call),
        ask(tf, tf.image.combined_non_max_suppression, call),
    )


@pytest.mark.heavy
def test_an_overlap_at_the_threshold(tf):
    call = (np.float32([[0, 0, 2, 2], [0, 0, 2, 1]]), np.float32([2, 1]), 2)
    for name in ("non_max_suppression", "non_max_suppression_padded"):
        same(getattr(image, name)(*call), ask(tf, getattr(tf.image, name), call))


def test_the_padded_form_orders_the_corners_of_each_box():
    boxes = np.float32([[0, 0, 1, 1], [1, 1, 0, 0]])
    assert image.non_max_suppression_padded(boxes, [2.0, 1], 2)[1] == 1


@pytest.mark.parametrize(
    ("select", "way_out"),
    [
        (image.non_max_suppression, "size="),
        (image.non_max_suppression_padded, "pad_to_max_output_size=True"),
    ],
)
def test_traced_boxes_need_a_length(select, way_out):
    with pytest.raises(TypeError, match=f"Pass {way_out}"):
        jax.jit(select, static_argnums=2)(*scene([4], 1), 2)


def test_drawing(tf):
    boxes = np.random.default_rng(0).uniform(-0.3, 1.3, (2, 40, 4)).astype("f")
    call = (np.zeros((2, 30, 20, 4), "f"), boxes, None)
    same(image.draw_bounding_boxes(*call), ask(tf, tf.image.draw_bounding_boxes, call))

"""The stateful random ops of `tf.image`."""

import functools
from typing import Any

from tfops._core.public import public
from tfops._define.wrappers import naming_errors
from tfops._static.arguments import static_int
from tfops._tf.functions import ops
from tfops._tf.functions.lifting import unwrap
from tfops._tf.state import keys


@public("tf.image")
@functools.partial(naming_errors, name="image.sample_distorted_bounding_box")
def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> Any:
    """Draws a crop of a random shape, size and place that holds enough of one of `bounding_boxes`.

    It draws from the global seed, or inside `tfops.port(function, random=True)` from the key.
    Under `jax.jit` the crop's size is traced, so `tf.slice` cannot take it. Pass `bboxes[0]` to
    `tf.image.crop_and_resize` instead.

    Args:
        image_size: The height, the width and the channels, as signed integers or uint8.
        bounding_boxes: The objects, as float32 of shape (batch, boxes, 4). A box is
            `[top, left, bottom, right]`, in shares of the image's sides from 0 to 1.
        seed: A static integer. With one key, calls that have the same seed draw alike, but 0 means
            no seed.
        min_object_covered: The least share of some box's area that the crop must hold, 0 or more.
        aspect_ratio_range: The static limits of the crop's width over its height. None means
            `[0.75, 1.33]`.
        area_range: The static limits of its share of the image's area. None means `[0.05, 1]`.
        max_attempts: How many crops to try before taking the whole image. None means 100.
        use_image_if_no_bounding_boxes: Whether the whole image is the object if there are no boxes.
            If not, that is an error.
        name: Opens a `jax.named_scope`.

    Returns:
        A named tuple of `begin` and `size`, for `tf.slice`, and `bboxes`, which is the crop as one
        box of shape (1, 1, 4).

    Examples:
        >>> def quarter():
        ...     return tf.image.sample_distorted_bounding_box(
        ...         [8, 8, 3], [[[0.0, 0, 1, 1]]], aspect_ratio_range=[1, 1], area_range=[0.25] * 2
        ...     )
        >>> tfops.port(quarter, random=True)(jax.random.key(0)).size
        Array([ 4,  4, -1], dtype=int32)
    """
    own_seed = None if seed is None else static_int(unwrap(seed), "seed")
    return ops.image_stateless_sample_distorted_bounding_box(
        image_size,
        bounding_boxes,
        keys.next_seed(own_seed or None),
        min_object_covered,
        aspect_ratio_range,
        area_range,
        max_attempts,
        use_image_if_no_bounding_boxes,
        name,
    )

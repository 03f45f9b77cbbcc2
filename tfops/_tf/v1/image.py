"""TensorFlow 1's `image`, whose resizing samples from each pixel's corner."""

import functools
from typing import Any

from tfops._core.public import public
from tfops._static.arguments import static_int
from tfops._tf.functions import image_sampling, ops
from tfops._tf.functions.lifting import unwrap
from tfops._tf.v1.declarations import V1, add_aliases, named, replacing, with_v1_arguments
from tfops._tf.values.tensor import Tensor

_IMAGE = f"{V1}.image"
_METHODS = ("bilinear", "nearest", "bicubic", "area")
_with_v1_arguments = functools.partial(with_v1_arguments, __name__)

crop_and_resize = _with_v1_arguments(
    "image.crop_and_resize",
    "image boxes box_ind crop_size method extrapolation_value name box_indices",
    box_ind="box_indices",
)


@public(_IMAGE)
class ResizeMethod:
    """The numbers that `resize` takes as its `method`."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(len(_METHODS))


@replacing("image.resize")
def resize(
    images: Any,
    size: Any,
    method: int | str = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resizes `images` to `size`, sampling from each pixel's corner and not from its center.

    Images that already have that size come back as they are, in their own dtype.
    """
    images = ops.convert_to_tensor(images)
    word = dict(enumerate(_METHODS)).get(method, method) if isinstance(method, int) else method
    options = {"align_corners": align_corners, "half_pixel_centers": False, "name": name}
    resized = ops.image_resize(images, size, word, preserve_aspect_ratio, **options)
    return images if resized.shape == images.shape else resized


def _resizing(word: str, method: str) -> Any:
    def resize_batch(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        if align_corners and half_pixel_centers:
            raise ValueError(
                f"resize_{word}: give only one of align_corners and half_pixel_centers."
            )
        options = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
        return ops.image_resize(images, size, method, name=name, **options)

    doc = (
        f"Resizes `images` to `size` by the method {method!r}.\n\n"
        "It samples from each pixel's corner, unless `half_pixel_centers` is set."
    )
    return public(_IMAGE)(named(resize_batch, f"resize_{word}", doc))


resize_bilinear, resize_bicubic = _resizing("bilinear", "bilinear"), _resizing("bicubic", "bicubic")
resize_nearest_neighbor = _resizing("nearest_neighbor", "nearest")


@public(_IMAGE)
def resize_area(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None
) -> Tensor:
    """Resizes `images` to `size`, by averaging the area that each new pixel covers."""
    return ops.image_resize(images, size, "area", name=name, align_corners=align_corners)


@replacing("image.draw_bounding_boxes")
def draw_bounding_boxes(
    images: Any, boxes: Any, name: str | None = None, colors: Any = None
) -> Tensor:
    """Calls `tf.image.draw_bounding_boxes`, but lets `colors` be left out."""
    return ops.image_draw_bounding_boxes(images, boxes, colors, name)


@public(f"{V1} {_IMAGE}")
def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    """Calls `tf.image.extract_patches`. `ksizes` is an older name for `sizes`."""
    if (ksizes is None) == (sizes is None):
        raise ValueError("extract_image_patches: give one of ksizes and sizes.")
    return ops.image_extract_patches(
        images, ksizes if sizes is None else sizes, strides, rates, padding, name
    )


add_aliases("image.resize", "image.resize_images")


@replacing("image.sample_distorted_bounding_box")
def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> Any:
    """Calls `tf.image.sample_distorted_bounding_box`, with one seed made of `seed` and `seed2`."""
    if seed2 is not None:
        first = 0 if seed is None else static_int(unwrap(seed), "seed")
        # An odd factor with well mixed bits keeps pairs of small seeds apart.
        seed = (first + static_int(unwrap(seed2), "seed2") * 0x9E3779B97F4A7C15) % 2**63
    return image_sampling.sample_distorted_bounding_box(
        image_size,
        bounding_boxes,
        seed,
        min_object_covered,
        aspect_ratio_range,
        area_range,
        max_attempts,
        use_image_if_no_bounding_boxes,
        name,
    )

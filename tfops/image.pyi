# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from typing import overload

from jax import Array

from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, StringsLike
from tfops._core.dtypes import DTypeLike
from tfops._ops.boxes import CombinedNonMaxSuppression
from tfops._ops.crops import SampleDistortedBoundingBox
from tfops._ops.resize import ResizeMethod
from tfops._static.arguments import IntLike, IntsLike

__all__ = [
    "ResizeMethod",
    "combined_non_max_suppression",
    "convert_image_dtype",
    "crop_and_resize",
    "crop_to_bounding_box",
    "draw_bounding_boxes",
    "extract_patches",
    "flip_left_right",
    "flip_up_down",
    "grayscale_to_rgb",
    "non_max_suppression",
    "non_max_suppression_padded",
    "pad_to_bounding_box",
    "per_image_standardization",
    "resize",
    "resize_with_crop_or_pad",
    "rgb_to_grayscale",
    "rot90",
    "stateless_sample_distorted_bounding_box",
]

def combined_non_max_suppression(
    boxes: ArrayLike,
    scores: ArrayLike,
    max_output_size_per_class: IntLike,
    max_total_size: IntLike,
    iou_threshold: ArrayLike = 0.5,
    score_threshold: ArrayLike = ...,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> CombinedNonMaxSuppression: ...
def convert_image_dtype(
    image: ArrayLike, dtype: DTypeLike, saturate: bool = False, name: str | None = None
) -> Array: ...
def crop_and_resize(
    image: ArrayLike,
    boxes: ArrayLike,
    box_indices: ArrayLike,
    crop_size: IntsLike,
    method: str = "bilinear",
    extrapolation_value: ArrayLike = 0.0,
    name: str | None = None,
) -> Array: ...
@overload
def crop_to_bounding_box(
    image: StringsLike,
    offset_height: IntLike,
    offset_width: IntLike,
    target_height: IntLike,
    target_width: IntLike,
) -> StringArray: ...
@overload
def crop_to_bounding_box(
    image: ArrayLike,
    offset_height: IntLike,
    offset_width: IntLike,
    target_height: IntLike,
    target_width: IntLike,
) -> Array: ...
def draw_bounding_boxes(
    images: ArrayLike, boxes: ArrayLike, colors: ArrayLike | None, name: str | None = None
) -> Array: ...
def extract_patches(
    images: ArrayLike,
    sizes: IntsLike,
    strides: IntsLike,
    rates: IntsLike,
    padding: str,
    name: str | None = None,
) -> Array: ...
@overload
def flip_left_right(image: StringsLike) -> StringArray: ...
@overload
def flip_left_right(image: ArrayLike) -> Array: ...
@overload
def flip_up_down(image: StringsLike) -> StringArray: ...
@overload
def flip_up_down(image: ArrayLike) -> Array: ...
@overload
def grayscale_to_rgb(images: StringsLike, name: str | None = None) -> StringArray: ...
@overload
def grayscale_to_rgb(images: ArrayLike, name: str | None = None) -> Array: ...
def non_max_suppression(
    boxes: ArrayLike,
    scores: ArrayLike,
    max_output_size: IntLike,
    iou_threshold: ArrayLike = 0.5,
    score_threshold: ArrayLike = ...,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Array: ...
def non_max_suppression_padded(
    boxes: ArrayLike,
    scores: ArrayLike,
    max_output_size: IntLike,
    iou_threshold: ArrayLike = 0.5,
    score_threshold: ArrayLike = ...,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: IntLike = 512,
) -> tuple[Array, Array]: ...
@overload
def pad_to_bounding_box(
    image: StringsLike,
    offset_height: IntLike,
    offset_width: IntLike,
    target_height: IntLike,
    target_width: IntLike,
) -> StringArray: ...
@overload
def pad_to_bounding_box(
    image: ArrayLike,
    offset_height: IntLike,
    offset_width: IntLike,
    target_height: IntLike,
    target_width: IntLike,
) -> Array: ...
def per_image_standardization(image: ArrayLike) -> Array: ...
def resize(
    images: ArrayLike,
    size: IntsLike,
    method: str = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
    *,
    align_corners: bool = False,
    half_pixel_centers: bool = True,
) -> Array: ...
@overload
def resize_with_crop_or_pad(
    image: StringsLike, target_height: IntLike, target_width: IntLike
) -> StringArray: ...
@overload
def resize_with_crop_or_pad(
    image: ArrayLike, target_height: IntLike, target_width: IntLike
) -> Array: ...
def rgb_to_grayscale(images: ArrayLike, name: str | None = None) -> Array: ...
@overload
def rot90(image: StringsLike, k: IntLike = 1, name: str | None = None) -> StringArray: ...
@overload
def rot90(image: ArrayLike, k: IntLike = 1, name: str | None = None) -> Array: ...
def stateless_sample_distorted_bounding_box(
    image_size: ArrayLike,
    bounding_boxes: ArrayLike,
    seed: ArrayLike,
    min_object_covered: ArrayLike = 0.1,
    aspect_ratio_range: ArrayLike | None = None,
    area_range: ArrayLike | None = None,
    max_attempts: IntLike | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBox: ...

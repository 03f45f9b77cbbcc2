"""The ops of `tf.image`."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._core.absent import explain_absence as _explain_absence
from tfops._ops.blocks import extract_patches
from tfops._ops.boxes import (
    combined_non_max_suppression,
    draw_bounding_boxes,
    non_max_suppression,
    non_max_suppression_padded,
)
from tfops._ops.colors import (
    convert_image_dtype,
    grayscale_to_rgb,
    per_image_standardization,
    rgb_to_grayscale,
)
from tfops._ops.crops import stateless_sample_distorted_bounding_box
from tfops._ops.geometry import (
    crop_to_bounding_box,
    flip_left_right,
    flip_up_down,
    pad_to_bounding_box,
    resize_with_crop_or_pad,
    rot90,
)
from tfops._ops.resize import ResizeMethod, crop_and_resize, resize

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

__getattr__ = _explain_absence(__name__)

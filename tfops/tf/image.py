"""What tfops has of `tf.image`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._ops.resize import ResizeMethod
from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.image_sampling import sample_distorted_bounding_box
from tfops._tf.functions.ops import (
    image_combined_non_max_suppression as combined_non_max_suppression,
)
from tfops._tf.functions.ops import image_convert_image_dtype as convert_image_dtype
from tfops._tf.functions.ops import image_crop_and_resize as crop_and_resize
from tfops._tf.functions.ops import image_crop_to_bounding_box as crop_to_bounding_box
from tfops._tf.functions.ops import image_draw_bounding_boxes as draw_bounding_boxes
from tfops._tf.functions.ops import image_extract_patches as extract_patches
from tfops._tf.functions.ops import image_flip_left_right as flip_left_right
from tfops._tf.functions.ops import image_flip_up_down as flip_up_down
from tfops._tf.functions.ops import image_grayscale_to_rgb as grayscale_to_rgb
from tfops._tf.functions.ops import image_non_max_suppression as non_max_suppression
from tfops._tf.functions.ops import image_non_max_suppression_padded as non_max_suppression_padded
from tfops._tf.functions.ops import image_pad_to_bounding_box as pad_to_bounding_box
from tfops._tf.functions.ops import image_per_image_standardization as per_image_standardization
from tfops._tf.functions.ops import image_resize as resize
from tfops._tf.functions.ops import image_resize_with_crop_or_pad as resize_with_crop_or_pad
from tfops._tf.functions.ops import image_rgb_to_grayscale as rgb_to_grayscale
from tfops._tf.functions.ops import image_rot90 as rot90
from tfops._tf.functions.ops import (
    image_stateless_sample_distorted_bounding_box as stateless_sample_distorted_bounding_box,
)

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
    "sample_distorted_bounding_box",
    "stateless_sample_distorted_bounding_box",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

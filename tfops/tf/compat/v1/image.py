"""What tfops has of `tf.compat.v1.image`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.image import *

from tfops._tf.v1.image import ResizeMethod as ResizeMethod
from tfops._tf.v1.image import crop_and_resize as crop_and_resize
from tfops._tf.v1.image import draw_bounding_boxes as draw_bounding_boxes
from tfops._tf.v1.image import extract_image_patches as extract_image_patches
from tfops._tf.v1.image import resize as resize
from tfops._tf.v1.image import resize as resize_images
from tfops._tf.v1.image import resize_area as resize_area
from tfops._tf.v1.image import resize_bicubic as resize_bicubic
from tfops._tf.v1.image import resize_bilinear as resize_bilinear
from tfops._tf.v1.image import resize_nearest_neighbor as resize_nearest_neighbor
from tfops._tf.v1.image import sample_distorted_bounding_box as sample_distorted_bounding_box

if MYPY:
    from tfops.tf.image import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.bitwise`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import bitwise_bitwise_and as bitwise_and
from tfops._tf.functions.ops import bitwise_bitwise_or as bitwise_or
from tfops._tf.functions.ops import bitwise_bitwise_xor as bitwise_xor
from tfops._tf.functions.ops import bitwise_invert as invert
from tfops._tf.functions.ops import bitwise_left_shift as left_shift
from tfops._tf.functions.ops import bitwise_right_shift as right_shift

__all__ = ["bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

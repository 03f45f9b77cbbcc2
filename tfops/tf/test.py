"""What tfops has of `tf.test`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.gradient_check import compute_gradient
from tfops._tf.extras.hardware import gpu_device_name, is_gpu_available
from tfops._tf.extras.unit_runner import main

__all__ = ["compute_gradient", "gpu_device_name", "is_gpu_available", "main"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

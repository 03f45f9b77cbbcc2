"""What tfops has of `tf.config.experimental`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.hardware import (
    list_logical_devices,
    list_physical_devices,
    set_memory_growth,
    tensor_float_32_execution_enabled,
)
from tfops._tf.extras.hardware import list_physical_devices as get_visible_devices

__all__ = [
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "set_memory_growth",
    "tensor_float_32_execution_enabled",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

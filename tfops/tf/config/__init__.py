"""What tfops has of `tf.config`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.control.function import functions_run_eagerly, run_functions_eagerly
from tfops._tf.control.function import run_functions_eagerly as experimental_run_functions_eagerly
from tfops._tf.extras.hardware import (
    LogicalDevice,
    PhysicalDevice,
    list_logical_devices,
    list_physical_devices,
    set_soft_device_placement,
)
from tfops._tf.extras.hardware import list_physical_devices as get_visible_devices
from tfops.tf.config import experimental

__all__ = [
    "LogicalDevice",
    "PhysicalDevice",
    "experimental",
    "experimental_run_functions_eagerly",
    "functions_run_eagerly",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "run_functions_eagerly",
    "set_soft_device_placement",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""Checks for any registered op, yours included. Each takes an op or its name.

A check returns nothing if the op passes, and raises `AssertionError` if not.
"""

from tfops._core.sampler import Sampler
from tfops._tools.checks import (
    check_dtypes,
    check_export,
    check_gradient,
    check_jit,
    check_op,
    check_vmap,
)

__all__ = [
    "Sampler",
    "check_dtypes",
    "check_export",
    "check_gradient",
    "check_jit",
    "check_op",
    "check_vmap",
]

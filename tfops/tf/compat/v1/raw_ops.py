"""What tfops has of `tf.compat.v1.raw_ops`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops.tf.raw_ops import *

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

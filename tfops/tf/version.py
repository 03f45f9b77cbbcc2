"""What tfops has of `tf.version`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.helpers import VERSION

__all__ = ["VERSION"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.errors`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.state.errors import InvalidArgumentError, OpError

__all__ = ["InvalidArgumentError", "OpError"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

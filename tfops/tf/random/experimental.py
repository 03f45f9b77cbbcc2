"""What tfops has of `tf.random.experimental`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import random_split as stateless_split

__all__ = ["stateless_split"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

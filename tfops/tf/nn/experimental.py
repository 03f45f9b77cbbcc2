"""What tfops has of `tf.nn.experimental`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import nn_experimental_stateless_dropout as stateless_dropout

__all__ = ["stateless_dropout"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

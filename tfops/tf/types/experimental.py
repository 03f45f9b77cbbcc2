"""What tfops has of `tf.types.experimental`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.control.function import PolymorphicFunction
from tfops._tf.control.function import PolymorphicFunction as GenericFunction
from tfops._tf.functions.spec import TensorLike

__all__ = ["GenericFunction", "PolymorphicFunction", "TensorLike"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.compat`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops import tf as v2
from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.values.tensor_shape import dimension_at_index, dimension_value
from tfops.tf.compat import v1

__all__ = ["dimension_at_index", "dimension_value", "v1", "v2"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

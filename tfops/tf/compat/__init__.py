"""What tfops has of `tf.compat`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops import tf as v2
from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.compat_text import (
    as_bytes,
    as_str_any,
    as_text,
    bytes_or_text_types,
    complex_types,
    integral_types,
    real_types,
)
from tfops._tf.extras.compat_text import as_text as as_str
from tfops._tf.values.tensor_shape import dimension_at_index, dimension_value
from tfops.tf.compat import v1

__all__ = [
    "as_bytes",
    "as_str",
    "as_str_any",
    "as_text",
    "bytes_or_text_types",
    "complex_types",
    "dimension_at_index",
    "dimension_value",
    "integral_types",
    "real_types",
    "v1",
    "v2",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

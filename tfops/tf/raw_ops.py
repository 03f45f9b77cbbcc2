"""What tfops has of `tf.raw_ops`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.v1.fused_norm import FusedBatchNormV2

__all__ = ["FusedBatchNormV2"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.distribute`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.stand_ins import Strategy, TPUStrategy, get_strategy, has_strategy

__all__ = ["Strategy", "TPUStrategy", "get_strategy", "has_strategy"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

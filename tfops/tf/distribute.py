"""What tfops has of `tf.distribute`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.strategies import (
    ReduceOp,
    ReplicaContext,
    Strategy,
    get_replica_context,
    get_strategy,
    has_strategy,
)
from tfops._tf.extras.strategies import has_strategy as in_cross_replica_context
from tfops._tf.stand_ins import TPUStrategy

__all__ = [
    "ReduceOp",
    "ReplicaContext",
    "Strategy",
    "TPUStrategy",
    "get_replica_context",
    "get_strategy",
    "has_strategy",
    "in_cross_replica_context",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

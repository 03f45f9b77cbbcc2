"""The stateless ops of `tf.random`."""

import typing as _typing

from tfops._core.absent import explain_absence as _explain_absence
from tfops._ops.random import (
    split,
    stateless_binomial,
    stateless_categorical,
    stateless_gamma,
    stateless_normal,
    stateless_poisson,
    stateless_truncated_normal,
    stateless_uniform,
)

__all__ = [
    "split",
    "stateless_binomial",
    "stateless_categorical",
    "stateless_gamma",
    "stateless_normal",
    "stateless_poisson",
    "stateless_truncated_normal",
    "stateless_uniform",
]

if not _typing.TYPE_CHECKING:  # Or else type checkers would let any name pass.
    __getattr__ = _explain_absence(__name__)

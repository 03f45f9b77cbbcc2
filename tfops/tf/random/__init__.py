"""What tfops has of `tf.random`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import random_split as split
from tfops._tf.functions.ops import random_stateless_binomial as stateless_binomial
from tfops._tf.functions.ops import random_stateless_categorical as stateless_categorical
from tfops._tf.functions.ops import random_stateless_gamma as stateless_gamma
from tfops._tf.functions.ops import random_stateless_normal as stateless_normal
from tfops._tf.functions.ops import random_stateless_poisson as stateless_poisson
from tfops._tf.functions.ops import random_stateless_truncated_normal as stateless_truncated_normal
from tfops._tf.functions.ops import random_stateless_uniform as stateless_uniform
from tfops._tf.functions.sampling import (
    categorical,
    gamma,
    normal,
    poisson,
    set_seed,
    shuffle,
    truncated_normal,
    uniform,
)
from tfops.tf.random import experimental

__all__ = [
    "categorical",
    "experimental",
    "gamma",
    "normal",
    "poisson",
    "set_seed",
    "shuffle",
    "split",
    "stateless_binomial",
    "stateless_categorical",
    "stateless_gamma",
    "stateless_normal",
    "stateless_poisson",
    "stateless_truncated_normal",
    "stateless_uniform",
    "truncated_normal",
    "uniform",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.compat.v1.random`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.random import *

import tfops.tf.compat.v1.random.experimental as experimental
from tfops._tf.functions.sampling import set_seed as set_random_seed
from tfops._tf.v1.top_level import multinomial as multinomial
from tfops._tf.v1.top_level import poisson as poisson

if MYPY:
    from tfops.tf.random import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

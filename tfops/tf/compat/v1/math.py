"""What tfops has of `tf.compat.v1.math`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.math import *

from tfops._tf.v1.top_level import argmax as argmax
from tfops._tf.v1.top_level import argmin as argmin
from tfops._tf.v1.top_level import bincount as bincount
from tfops._tf.v1.top_level import count_nonzero as count_nonzero
from tfops._tf.v1.top_level import log_softmax as log_softmax
from tfops._tf.v1.top_level import reduce_all as reduce_all
from tfops._tf.v1.top_level import reduce_any as reduce_any
from tfops._tf.v1.top_level import reduce_logsumexp as reduce_logsumexp
from tfops._tf.v1.top_level import reduce_max as reduce_max
from tfops._tf.v1.top_level import reduce_mean as reduce_mean
from tfops._tf.v1.top_level import reduce_min as reduce_min
from tfops._tf.v1.top_level import reduce_prod as reduce_prod
from tfops._tf.v1.top_level import reduce_sum as reduce_sum
from tfops._tf.v1.top_level import softmax as softmax

if MYPY:
    from tfops.tf.math import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

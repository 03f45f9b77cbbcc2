"""What tfops has of `tf.compat.v1.config`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.config import *

import tfops.tf.compat.v1.config.experimental as experimental

if MYPY:
    from tfops.tf.config import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

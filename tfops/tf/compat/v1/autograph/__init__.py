"""What tfops has of `tf.compat.v1.autograph`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.autograph import *

import tfops.tf.compat.v1.autograph.experimental as experimental

if MYPY:
    from tfops.tf.autograph import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

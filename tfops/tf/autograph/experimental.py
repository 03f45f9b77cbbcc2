"""What tfops has of `tf.autograph.experimental`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.autograph_hints import do_not_convert, set_loop_options

__all__ = ["do_not_convert", "set_loop_options"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.autograph`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.autograph_hints import set_verbosity, to_graph
from tfops.tf.autograph import experimental

__all__ = ["experimental", "set_verbosity", "to_graph"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

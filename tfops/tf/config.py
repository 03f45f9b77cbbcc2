"""What tfops has of `tf.config`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.control.function import functions_run_eagerly, run_functions_eagerly
from tfops._tf.control.function import run_functions_eagerly as experimental_run_functions_eagerly

__all__ = ["experimental_run_functions_eagerly", "functions_run_eagerly", "run_functions_eagerly"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.compat.v1.logging`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.logs import DEBUG as DEBUG
from tfops._tf.extras.logs import ERROR as ERROR
from tfops._tf.extras.logs import FATAL as FATAL
from tfops._tf.extras.logs import INFO as INFO
from tfops._tf.extras.logs import WARN as WARN
from tfops._tf.extras.logs import debug as debug
from tfops._tf.extras.logs import error as error
from tfops._tf.extras.logs import get_verbosity as get_verbosity
from tfops._tf.extras.logs import info as info
from tfops._tf.extras.logs import set_verbosity as set_verbosity
from tfops._tf.extras.logs import warning as warn
from tfops._tf.extras.logs import warning as warning

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

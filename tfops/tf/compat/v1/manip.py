"""What tfops has of `tf.compat.v1.manip`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import reverse as reverse
from tfops._tf.functions.ops import roll as roll
from tfops._tf.functions.ops import scatter_nd as scatter_nd
from tfops._tf.functions.ops import tile as tile
from tfops._tf.v1.top_level import gather_nd as gather_nd

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

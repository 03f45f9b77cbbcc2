"""What tfops has of `tf.compat.v1.debugging`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.debugging import *

from tfops._tf.functions.ops import math_is_finite as is_finite
from tfops._tf.functions.ops import math_is_inf as is_inf
from tfops._tf.functions.ops import math_is_nan as is_nan
from tfops._tf.v1.top_level import assert_all_finite as assert_all_finite
from tfops._tf.v1.top_level import assert_equal as assert_equal
from tfops._tf.v1.top_level import assert_greater as assert_greater
from tfops._tf.v1.top_level import assert_greater_equal as assert_greater_equal
from tfops._tf.v1.top_level import assert_less as assert_less
from tfops._tf.v1.top_level import assert_less_equal as assert_less_equal
from tfops._tf.v1.top_level import assert_near as assert_near
from tfops._tf.v1.top_level import assert_negative as assert_negative
from tfops._tf.v1.top_level import assert_non_negative as assert_non_negative
from tfops._tf.v1.top_level import assert_non_positive as assert_non_positive
from tfops._tf.v1.top_level import assert_none_equal as assert_none_equal
from tfops._tf.v1.top_level import assert_positive as assert_positive
from tfops._tf.v1.top_level import assert_rank as assert_rank
from tfops._tf.v1.top_level import assert_rank_at_least as assert_rank_at_least
from tfops._tf.v1.top_level import assert_rank_in as assert_rank_in
from tfops._tf.v1.top_level import assert_scalar as assert_scalar

if MYPY:
    from tfops.tf.debugging import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

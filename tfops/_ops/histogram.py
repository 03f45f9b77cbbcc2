"""Counts of values in bins of equal width."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfops._arrays.explicit import laid_out, no_parts
from tfops._arrays.missing import missing_unless
from tfops._arrays.tensors import Numbers
from tfops._arrays.validation import check_each
from tfops._core.dtypes import INDEX, INT32, INT64, WIDE_FLOAT, DTypeLike, result_dtype
from tfops._core.shapes import Dim
from tfops._define.op import op
from tfops._jax.primitives import INLINE
from tfops._kernels.arithmetic import quotient
from tfops._static.arguments import IntLike, static_count


def _is_number(x: Any) -> Any:
    return x == x


def _is_range(ends: Any) -> Any:
    return (abs(ends) < np.inf) & (ends[0] < ends[1])


@jax.jit(static_argnums=(2, 3), inline=INLINE)
@laid_out(no_parts, always=True)
def _histogram(values: Array, ends: Array, count: Dim, dtype: np.dtype) -> Array:
    values, ends = lax.stop_gradient((values.ravel(), ends))
    # In float32, a value beside an edge would often fall in another bin than TensorFlow's.
    with jax.enable_x64(True):
        # Halves are exact, and their differences cannot overflow.
        x, (low, high) = (each.astype(np.float64) * 0.5 for each in (values, ends))
        total = jnp.asarray(count, np.float64)
        bins = jnp.clip(quotient(x - low, quotient(high - low, total)), 0, total - 1).astype(INT32)
    counts = jnp.zeros(count, dtype).at[bins].add(1)
    return missing_unless(_is_range(ends).all() & _is_number(values).all(), counts)


@op(
    "summary_stats",
    INDEX + WIDE_FLOAT,
    lambda array: [
        (array(2, 4), [array(low=0, high=0), array(low=2, high=2)], 3),
        (array(5), [-2, 3], 4, INT64),
        (array(), [-3, 3]),
    ],
    operands="values value_range",
    differentiable=False,
    not_on_tpu=INDEX + WIDE_FLOAT,  # It computes in float64.
)
def histogram_fixed_width(
    values: Numbers,
    value_range: Numbers,
    nbins: IntLike = 100,
    dtype: DTypeLike = INT32,
    name: str | None = None,
) -> Array:
    """Counts the `values` in each of `nbins` bins of equal width, which divide `value_range`.

    A bin includes its lower edge. A value outside the range counts in the bin at the nearer end,
    where `jnp.histogram` drops it.

    Args:
        values: An array of any shape, of int32, int64, float32 or float64.
        value_range: The lower and the upper end, of the same dtype. They may be traced.
        nbins: The number of bins, 1 or more. It must be static under `jax.jit`.
        dtype: The dtype of the counts: int32 or int64.
        name: Opens a `jax.named_scope`.

    Raises:
        ValueError: A value is NaN, or the ends are not finite and in rising order. If they are
            traced, every count is the most negative integer instead.

    Examples:
        >>> tfops.histogram_fixed_width([-5.0, 0.5, 1.0, 2.5, 9.0], [0.0, 3.0], nbins=3)
        Array([2, 1, 2], dtype=int32)
    """
    count, dtype = static_count(nbins, "nbins", 1), result_dtype(dtype, INDEX)
    if value_range.shape != (2,):
        raise ValueError(
            f"value_range must be two numbers, such as [0, 1], but has shape {value_range.shape}."
        )
    message = "{} must be finite, and the first end of the range must be below the second."
    check_each(value_range, _is_range, "value_range", message, None)
    if values.dtype in WIDE_FLOAT:
        check_each(values, _is_number, "values", "{} belongs in no bin.")
    return _histogram(values, value_range, count, dtype)

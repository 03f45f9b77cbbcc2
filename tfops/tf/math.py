"""What tfops has of `tf.math`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import (
    abs,
    acos,
    acosh,
    add,
    add_n,
    argmax,
    argmin,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cos,
    cosh,
    cumsum,
    divide,
    equal,
    exp,
    floor,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    pow,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    round,
    scalar_mul,
    sigmoid,
    sign,
    sin,
    sinh,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
)
from tfops._tf.functions.ops import divide as truediv
from tfops._tf.functions.ops import math_angle as angle
from tfops._tf.functions.ops import math_bincount as bincount
from tfops._tf.functions.ops import math_ceil as ceil
from tfops._tf.functions.ops import math_conj as conj
from tfops._tf.functions.ops import math_cosine_distance as cosine_distance
from tfops._tf.functions.ops import math_cosine_similarity as cosine_similarity
from tfops._tf.functions.ops import math_count_nonzero as count_nonzero
from tfops._tf.functions.ops import math_cumprod as cumprod
from tfops._tf.functions.ops import math_divide_no_nan as divide_no_nan
from tfops._tf.functions.ops import math_equals_with_eps as equals_with_eps
from tfops._tf.functions.ops import math_erf as erf
from tfops._tf.functions.ops import math_erfc as erfc
from tfops._tf.functions.ops import math_euclidean_distance as euclidean_distance
from tfops._tf.functions.ops import math_expm1 as expm1
from tfops._tf.functions.ops import math_floordiv as floordiv
from tfops._tf.functions.ops import math_floormod as floormod
from tfops._tf.functions.ops import math_floormod as mod
from tfops._tf.functions.ops import math_hamming_distance as hamming_distance
from tfops._tf.functions.ops import math_igamma as igamma
from tfops._tf.functions.ops import math_igammac as igammac
from tfops._tf.functions.ops import math_imag as imag
from tfops._tf.functions.ops import math_invert_permutation as invert_permutation
from tfops._tf.functions.ops import math_is_finite as is_finite
from tfops._tf.functions.ops import math_is_inf as is_inf
from tfops._tf.functions.ops import math_is_nan as is_nan
from tfops._tf.functions.ops import math_jaccard_distance as jaccard_distance
from tfops._tf.functions.ops import math_l2_normalize as l2_normalize
from tfops._tf.functions.ops import math_lgamma as lgamma
from tfops._tf.functions.ops import math_log as log
from tfops._tf.functions.ops import math_log1p as log1p
from tfops._tf.functions.ops import math_log_sigmoid as log_sigmoid
from tfops._tf.functions.ops import math_logical_xor as logical_xor
from tfops._tf.functions.ops import math_manhattan_distance as manhattan_distance
from tfops._tf.functions.ops import math_multiply_no_nan as multiply_no_nan
from tfops._tf.functions.ops import math_real as real
from tfops._tf.functions.ops import math_reciprocal as reciprocal
from tfops._tf.functions.ops import math_reduce_euclidean_norm as reduce_euclidean_norm
from tfops._tf.functions.ops import math_reduce_std as reduce_std
from tfops._tf.functions.ops import math_reduce_variance as reduce_variance
from tfops._tf.functions.ops import math_rint as rint
from tfops._tf.functions.ops import math_rsqrt as rsqrt
from tfops._tf.functions.ops import math_segment_max as segment_max
from tfops._tf.functions.ops import math_segment_mean as segment_mean
from tfops._tf.functions.ops import math_segment_min as segment_min
from tfops._tf.functions.ops import math_segment_prod as segment_prod
from tfops._tf.functions.ops import math_segment_sum as segment_sum
from tfops._tf.functions.ops import math_softplus as softplus
from tfops._tf.functions.ops import math_squared_difference as squared_difference
from tfops._tf.functions.ops import math_top_k as top_k
from tfops._tf.functions.ops import math_unsorted_segment_max as unsorted_segment_max
from tfops._tf.functions.ops import math_unsorted_segment_mean as unsorted_segment_mean
from tfops._tf.functions.ops import math_unsorted_segment_min as unsorted_segment_min
from tfops._tf.functions.ops import math_unsorted_segment_prod as unsorted_segment_prod
from tfops._tf.functions.ops import math_unsorted_segment_sqrt_n as unsorted_segment_sqrt_n
from tfops._tf.functions.ops import math_unsorted_segment_sum as unsorted_segment_sum
from tfops._tf.functions.ops import math_xlogy as xlogy
from tfops._tf.functions.ops import nn_log_softmax as log_softmax
from tfops._tf.functions.ops import nn_softmax as softmax
from tfops._tf.functions.ops import nn_softsign as softsign

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "add_n",
    "angle",
    "argmax",
    "argmin",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bincount",
    "ceil",
    "conj",
    "cos",
    "cosh",
    "cosine_distance",
    "cosine_similarity",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "divide",
    "divide_no_nan",
    "equal",
    "equals_with_eps",
    "erf",
    "erfc",
    "euclidean_distance",
    "exp",
    "expm1",
    "floor",
    "floordiv",
    "floormod",
    "greater",
    "greater_equal",
    "hamming_distance",
    "igamma",
    "igammac",
    "imag",
    "invert_permutation",
    "is_finite",
    "is_inf",
    "is_nan",
    "jaccard_distance",
    "l2_normalize",
    "less",
    "less_equal",
    "lgamma",
    "log",
    "log1p",
    "log_sigmoid",
    "log_softmax",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "manhattan_distance",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "multiply_no_nan",
    "negative",
    "not_equal",
    "pow",
    "real",
    "reciprocal",
    "reduce_all",
    "reduce_any",
    "reduce_euclidean_norm",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_std",
    "reduce_sum",
    "reduce_variance",
    "rint",
    "round",
    "rsqrt",
    "scalar_mul",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "softmax",
    "softplus",
    "softsign",
    "sqrt",
    "square",
    "squared_difference",
    "subtract",
    "tan",
    "tanh",
    "top_k",
    "truediv",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
    "unsorted_segment_sum",
    "xlogy",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

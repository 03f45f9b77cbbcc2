# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from typing import overload

from jax import Array

from tfops import (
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
from tfops import divide as truediv
from tfops._arrays.tensors import ArrayLike, HostInts, TensorLike
from tfops._core.dtypes import DTypeLike
from tfops._ops.order import TopK
from tfops._static.arguments import IntLike, IntsLike
from tfops._static.shape_values import ShapeValue
from tfops.nn import log_softmax, softmax, softsign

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

def angle(input: ArrayLike, name: str | None = None) -> Array: ...
def bincount(
    arr: ArrayLike,
    weights: ArrayLike | None = None,
    minlength: IntLike | None = None,
    maxlength: IntLike | None = None,
    dtype: DTypeLike = ...,
    name: str | None = None,
    axis: IntLike | None = None,
    binary_output: bool = False,
    *,
    size: IntLike | None = None,
) -> Array: ...
def ceil(x: ArrayLike, name: str | None = None) -> Array: ...
def conj(x: ArrayLike, name: str | None = None) -> Array: ...
def cosine_distance(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def cosine_similarity(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def count_nonzero(
    input: TensorLike,
    axis: IntsLike | None = None,
    keepdims: bool | None = None,
    dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def cumprod(
    x: ArrayLike,
    axis: IntLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Array: ...
def divide_no_nan(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def equals_with_eps(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
    *,
    eps: ArrayLike = 1e-05,
) -> Array: ...
def erf(x: ArrayLike, name: str | None = None) -> Array: ...
def erfc(x: ArrayLike, name: str | None = None) -> Array: ...
def euclidean_distance(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def expm1(x: ArrayLike, name: str | None = None) -> Array: ...
@overload
def floordiv(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def floordiv(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
@overload
def floormod(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def floormod(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def hamming_distance(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def igamma(a: ArrayLike, x: ArrayLike, name: str | None = None) -> Array: ...
def igammac(a: ArrayLike, x: ArrayLike, name: str | None = None) -> Array: ...
def imag(input: ArrayLike, name: str | None = None) -> Array: ...
def invert_permutation(x: ArrayLike, name: str | None = None) -> Array: ...
def is_finite(x: ArrayLike, name: str | None = None) -> Array: ...
def is_inf(x: ArrayLike, name: str | None = None) -> Array: ...
def is_nan(x: ArrayLike, name: str | None = None) -> Array: ...
def jaccard_distance(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def l2_normalize(
    x: ArrayLike,
    axis: IntsLike | None = None,
    epsilon: ArrayLike = 1e-12,
    name: str | None = None,
    dim: IntsLike | None = None,
) -> Array: ...
def lgamma(x: ArrayLike, name: str | None = None) -> Array: ...
def log(x: ArrayLike, name: str | None = None) -> Array: ...
def log1p(x: ArrayLike, name: str | None = None) -> Array: ...
def log_sigmoid(x: ArrayLike, name: str | None = None) -> Array: ...
def logical_xor(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def manhattan_distance(
    x: ArrayLike,
    y: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def multiply_no_nan(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def real(input: ArrayLike, name: str | None = None) -> Array: ...
def reciprocal(x: ArrayLike, name: str | None = None) -> Array: ...
def reduce_euclidean_norm(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def reduce_std(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def reduce_variance(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Array: ...
def rint(x: ArrayLike, name: str | None = None) -> Array: ...
def rsqrt(x: ArrayLike, name: str | None = None) -> Array: ...
def segment_max(
    data: ArrayLike, segment_ids: ArrayLike, name: str | None = None, *, size: IntLike | None = None
) -> Array: ...
def segment_mean(
    data: ArrayLike, segment_ids: ArrayLike, name: str | None = None, *, size: IntLike | None = None
) -> Array: ...
def segment_min(
    data: ArrayLike, segment_ids: ArrayLike, name: str | None = None, *, size: IntLike | None = None
) -> Array: ...
def segment_prod(
    data: ArrayLike, segment_ids: ArrayLike, name: str | None = None, *, size: IntLike | None = None
) -> Array: ...
def segment_sum(
    data: ArrayLike, segment_ids: ArrayLike, name: str | None = None, *, size: IntLike | None = None
) -> Array: ...
def softplus(features: ArrayLike, name: str | None = None) -> Array: ...
def squared_difference(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def top_k(
    input: ArrayLike,
    k: IntLike = 1,
    sorted: bool = True,
    index_type: DTypeLike = ...,
    name: str | None = None,
) -> TopK: ...
def unsorted_segment_max(
    data: ArrayLike, segment_ids: ArrayLike, num_segments: IntLike, name: str | None = None
) -> Array: ...
def unsorted_segment_mean(
    data: ArrayLike, segment_ids: ArrayLike, num_segments: IntLike, name: str | None = None
) -> Array: ...
def unsorted_segment_min(
    data: ArrayLike, segment_ids: ArrayLike, num_segments: IntLike, name: str | None = None
) -> Array: ...
def unsorted_segment_prod(
    data: ArrayLike, segment_ids: ArrayLike, num_segments: IntLike, name: str | None = None
) -> Array: ...
def unsorted_segment_sqrt_n(
    data: ArrayLike, segment_ids: ArrayLike, num_segments: IntLike, name: str | None = None
) -> Array: ...
def unsorted_segment_sum(
    data: ArrayLike, segment_ids: ArrayLike, num_segments: IntLike, name: str | None = None
) -> Array: ...
def xlogy(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...

mod = floormod

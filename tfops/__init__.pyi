# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

import builtins
from collections.abc import Sequence
from typing import Literal, overload

import numpy as np
from jax import Array

from tfops import bitwise, dtypes, image, linalg, math, nn, random, signal, testing
from tfops import tf as tf
from tfops import typing as typing
from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, HostInts, StringsLike, TensorLike
from tfops._core.devices import DeviceLike, device
from tfops._core.dtypes import DTypeLike, StringDType
from tfops._define.public_constants import (
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    float4_e2m1fn,
    float8_e4m3b11fnuz,
    float8_e4m3fn,
    float8_e4m3fnuz,
    float8_e5m2,
    float8_e5m2fnuz,
    float16,
    float32,
    float64,
    half,
    int2,
    int4,
    int8,
    int16,
    int32,
    int64,
    newaxis,
    string,
    uint2,
    uint4,
    uint8,
    uint16,
    uint32,
    uint64,
)
from tfops._define.registry import Op, ops, register
from tfops._define.wrappers import name_scope
from tfops._ops.partition import Unique
from tfops._static.arguments import IntLike, IntsLike, broadcast_static_shape
from tfops._static.shape_values import ShapeValue
from tfops._tf.aliasing.finder import alias_tensorflow as alias_tensorflow
from tfops._tf.port import port as port
from tfops._tf.purify import purify as purify
from tfops._tools.explain import explain
from tfops._untile.api import untile
from tfops._version import __version__

__all__ = [
    "Op",
    "StringArray",
    "__version__",
    "abs",
    "acos",
    "acosh",
    "add",
    "add_n",
    "argmax",
    "argmin",
    "argsort",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bfloat16",
    "bitcast",
    "bitwise",
    "bool",
    "boolean_mask",
    "broadcast_dynamic_shape",
    "broadcast_static_shape",
    "broadcast_to",
    "cast",
    "clip_by_global_norm",
    "clip_by_norm",
    "clip_by_value",
    "complex",
    "complex64",
    "complex128",
    "concat",
    "constant",
    "convert_to_tensor",
    "cos",
    "cosh",
    "cumsum",
    "device",
    "divide",
    "double",
    "dtypes",
    "dynamic_partition",
    "dynamic_stitch",
    "einsum",
    "equal",
    "exp",
    "expand_dims",
    "explain",
    "eye",
    "fill",
    "float4_e2m1fn",
    "float8_e4m3b11fnuz",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float16",
    "float32",
    "float64",
    "floor",
    "gather",
    "gather_nd",
    "greater",
    "greater_equal",
    "half",
    "histogram_fixed_width",
    "identity",
    "image",
    "int2",
    "int4",
    "int8",
    "int16",
    "int32",
    "int64",
    "less",
    "less_equal",
    "linalg",
    "linspace",
    "logical_and",
    "logical_not",
    "logical_or",
    "math",
    "matmul",
    "maximum",
    "meshgrid",
    "minimum",
    "multiply",
    "name_scope",
    "negative",
    "newaxis",
    "nn",
    "norm",
    "not_equal",
    "one_hot",
    "ones",
    "ones_like",
    "ops",
    "pad",
    "pow",
    "random",
    "range",
    "rank",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "register",
    "repeat",
    "reshape",
    "reverse",
    "reverse_sequence",
    "roll",
    "round",
    "scalar_mul",
    "scatter_nd",
    "searchsorted",
    "sequence_mask",
    "shape",
    "sigmoid",
    "sign",
    "signal",
    "sin",
    "sinh",
    "size",
    "slice",
    "sort",
    "split",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "stop_gradient",
    "strided_slice",
    "string",
    "subtract",
    "tan",
    "tanh",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tensordot",
    "testing",
    "tile",
    "tile_grad",
    "transpose",
    "truediv",
    "truncatediv",
    "truncatemod",
    "uint2",
    "uint4",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique",
    "unstack",
    "untile",
    "where",
    "zeros",
    "zeros_like",
]

def abs(x: ArrayLike, name: str | None = None) -> Array: ...
def acos(x: ArrayLike, name: str | None = None) -> Array: ...
def acosh(x: ArrayLike, name: str | None = None) -> Array: ...
@overload
def add(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def add(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def add_n(inputs: Sequence[ArrayLike], name: str | None = None) -> Array: ...
def argmax(
    input: ArrayLike,
    axis: IntLike | None = None,
    output_type: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def argmin(
    input: ArrayLike,
    axis: IntLike | None = None,
    output_type: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def argsort(
    values: ArrayLike,
    axis: IntLike = -1,
    direction: str = "ASCENDING",
    stable: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
def asin(x: ArrayLike, name: str | None = None) -> Array: ...
def asinh(x: ArrayLike, name: str | None = None) -> Array: ...
def atan(x: ArrayLike, name: str | None = None) -> Array: ...
def atan2(y: ArrayLike, x: ArrayLike, name: str | None = None) -> Array: ...
def atanh(x: ArrayLike, name: str | None = None) -> Array: ...
def bitcast(input: ArrayLike, type: DTypeLike, name: str | None = None) -> Array: ...
@overload
def boolean_mask(
    tensor: StringsLike,
    mask: ArrayLike,
    axis: IntLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> StringArray: ...
@overload
def boolean_mask(
    tensor: ArrayLike,
    mask: ArrayLike,
    axis: IntLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Array: ...
@overload
def broadcast_dynamic_shape(shape_x: HostInts, shape_y: HostInts) -> Array | ShapeValue: ...
@overload
def broadcast_dynamic_shape(shape_x: ArrayLike, shape_y: ArrayLike) -> Array: ...
@overload
def broadcast_to(input: StringsLike, shape: IntsLike, name: str | None = None) -> StringArray: ...
@overload
def broadcast_to(
    input: HostInts, shape: IntsLike, name: str | None = None
) -> Array | ShapeValue: ...
@overload
def broadcast_to(input: ArrayLike, shape: IntsLike, name: str | None = None) -> Array: ...
@overload
def cast(x: HostInts, dtype: DTypeLike, name: str | None = None) -> Array | ShapeValue: ...
@overload
def cast(x: ArrayLike, dtype: DTypeLike, name: str | None = None) -> Array: ...
def clip_by_global_norm(
    t_list: Sequence[ArrayLike | None],
    clip_norm: ArrayLike,
    use_norm: ArrayLike | None = None,
    name: str | None = None,
) -> tuple[list[Array], Array]: ...
def clip_by_norm(
    t: ArrayLike, clip_norm: ArrayLike, axes: IntsLike | None = None, name: str | None = None
) -> Array: ...
def clip_by_value(
    t: ArrayLike, clip_value_min: ArrayLike, clip_value_max: ArrayLike, name: str | None = None
) -> Array: ...
def complex(real: ArrayLike, imag: ArrayLike, name: str | None = None) -> Array: ...
@overload
def concat(values: StringsLike, axis: IntLike, name: str | None = None) -> StringArray: ...
@overload
def concat(values: HostInts, axis: IntLike, name: str | None = None) -> Array | ShapeValue: ...
@overload
def concat(values: ArrayLike, axis: IntLike, name: str | None = None) -> Array: ...
@overload
def constant(
    value: TensorLike,
    dtype: StringDType | Literal["string"],
    shape: IntsLike | None = None,
    name: str | None = None,
    *,
    width: IntLike | None = None,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def constant(
    value: StringsLike,
    dtype: None = None,
    shape: IntsLike | None = None,
    name: str | None = None,
    *,
    width: IntLike | None = None,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def constant(
    value: HostInts,
    dtype: DTypeLike | None = None,
    shape: IntsLike | None = None,
    name: str | None = None,
    *,
    width: IntLike | None = None,
    device: DeviceLike | None = None,
) -> Array | ShapeValue: ...
@overload
def constant(
    value: TensorLike,
    dtype: DTypeLike | None = None,
    shape: IntsLike | None = None,
    name: str | None = None,
    *,
    width: IntLike | None = None,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def convert_to_tensor(
    value: TensorLike,
    dtype: StringDType | Literal["string"],
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> StringArray: ...
@overload
def convert_to_tensor(
    value: StringsLike,
    dtype: None = None,
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> StringArray: ...
@overload
def convert_to_tensor(
    value: HostInts,
    dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def convert_to_tensor(
    value: TensorLike,
    dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> Array: ...
def cos(x: ArrayLike, name: str | None = None) -> Array: ...
def cosh(x: ArrayLike, name: str | None = None) -> Array: ...
def cumsum(
    x: ArrayLike,
    axis: IntLike = 0,
    exclusive: builtins.bool = False,
    reverse: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
def divide(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
@overload
def dynamic_partition(
    data: StringsLike,
    partitions: ArrayLike,
    num_partitions: IntLike,
    name: str | None = None,
    *,
    size: IntsLike | None = None,
) -> list[StringArray]: ...
@overload
def dynamic_partition(
    data: ArrayLike,
    partitions: ArrayLike,
    num_partitions: IntLike,
    name: str | None = None,
    *,
    size: IntsLike | None = None,
) -> list[Array]: ...
@overload
def dynamic_stitch(
    indices: Sequence[ArrayLike],
    data: StringsLike,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> StringArray: ...
@overload
def dynamic_stitch(
    indices: Sequence[ArrayLike],
    data: ArrayLike,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Array: ...
def einsum(
    equation: str, *inputs: ArrayLike, optimize: str = "greedy", name: str | None = None
) -> Array: ...
def equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Array: ...
def exp(x: ArrayLike, name: str | None = None) -> Array: ...
@overload
def expand_dims(input: StringsLike, axis: IntLike, name: str | None = None) -> StringArray: ...
@overload
def expand_dims(input: HostInts, axis: IntLike, name: str | None = None) -> Array | ShapeValue: ...
@overload
def expand_dims(input: ArrayLike, axis: IntLike, name: str | None = None) -> Array: ...
def eye(
    num_rows: IntLike,
    num_columns: IntLike | None = None,
    batch_shape: IntsLike | None = None,
    dtype: DTypeLike = ...,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def fill(
    dims: IntsLike,
    value: TensorLike,
    name: str | None = None,
    *,
    dtype: StringDType | Literal["string"],
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def fill(
    dims: IntsLike,
    value: StringsLike,
    name: str | None = None,
    *,
    dtype: None = None,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def fill(
    dims: IntsLike,
    value: TensorLike,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array: ...
def floor(x: ArrayLike, name: str | None = None) -> Array: ...
@overload
def gather(
    params: StringsLike,
    indices: ArrayLike,
    validate_indices: builtins.bool | None = None,
    axis: IntLike | None = None,
    batch_dims: IntLike | None = 0,
    name: str | None = None,
) -> StringArray: ...
@overload
def gather(
    params: HostInts,
    indices: ArrayLike,
    validate_indices: builtins.bool | None = None,
    axis: IntLike | None = None,
    batch_dims: IntLike | None = 0,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def gather(
    params: ArrayLike,
    indices: ArrayLike,
    validate_indices: builtins.bool | None = None,
    axis: IntLike | None = None,
    batch_dims: IntLike | None = 0,
    name: str | None = None,
) -> Array: ...
@overload
def gather_nd(
    params: StringsLike,
    indices: ArrayLike,
    batch_dims: IntLike | None = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> StringArray: ...
@overload
def gather_nd(
    params: ArrayLike,
    indices: ArrayLike,
    batch_dims: IntLike | None = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Array: ...
def greater(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def greater_equal(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def histogram_fixed_width(
    values: ArrayLike,
    value_range: ArrayLike,
    nbins: IntLike = 100,
    dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
@overload
def identity(input: StringsLike, name: str | None = None) -> StringArray: ...
@overload
def identity(input: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def identity(input: ArrayLike, name: str | None = None) -> Array: ...
def less(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def less_equal(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike,
    name: str | None = None,
    axis: IntLike = 0,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
def logical_and(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def logical_not(x: ArrayLike, name: str | None = None) -> Array: ...
def logical_or(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def matmul(
    a: ArrayLike,
    b: ArrayLike,
    transpose_a: builtins.bool = False,
    transpose_b: builtins.bool = False,
    adjoint_a: builtins.bool = False,
    adjoint_b: builtins.bool = False,
    a_is_sparse: builtins.bool = False,
    b_is_sparse: builtins.bool = False,
    output_type: DTypeLike | None = None,
    grad_a: builtins.bool = False,
    grad_b: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
@overload
def maximum(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def maximum(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
@overload
def meshgrid(
    *args: StringsLike, indexing: str = "xy", name: str | None = None
) -> list[StringArray]: ...
@overload
def meshgrid(*args: ArrayLike, indexing: str = "xy", name: str | None = None) -> list[Array]: ...
@overload
def minimum(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def minimum(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
@overload
def multiply(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def multiply(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
@overload
def negative(x: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def negative(x: ArrayLike, name: str | None = None) -> Array: ...
def norm(
    tensor: ArrayLike,
    ord: str | float = "euclidean",
    axis: IntsLike | None = None,
    keepdims: builtins.bool | None = None,
    name: str | None = None,
) -> Array: ...
def not_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Array: ...
@overload
def one_hot(
    indices: ArrayLike,
    depth: IntLike,
    on_value: TensorLike | None = None,
    off_value: TensorLike | None = None,
    axis: IntLike | None = None,
    *,
    dtype: StringDType | Literal["string"],
    name: str | None = None,
) -> StringArray: ...
@overload
def one_hot(
    indices: ArrayLike,
    depth: IntLike,
    on_value: StringsLike,
    off_value: StringsLike | None = None,
    axis: IntLike | None = None,
    dtype: None = None,
    name: str | None = None,
) -> StringArray: ...
@overload
def one_hot(
    indices: ArrayLike,
    depth: IntLike,
    on_value: TensorLike | None = None,
    off_value: TensorLike | None = None,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Array: ...
def ones(
    shape: IntsLike,
    dtype: DTypeLike = ...,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
def ones_like(
    input: ArrayLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def pad(
    tensor: StringsLike,
    paddings: IntsLike,
    mode: str = "CONSTANT",
    constant_values: StringsLike = ...,
    name: str | None = None,
) -> StringArray: ...
@overload
def pad(
    tensor: HostInts,
    paddings: IntsLike,
    mode: str = "CONSTANT",
    constant_values: HostInts = ...,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def pad(
    tensor: ArrayLike,
    paddings: IntsLike,
    mode: str = "CONSTANT",
    constant_values: ArrayLike = ...,
    name: str | None = None,
) -> Array: ...
@overload
def pow(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def pow(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def range(
    start: ArrayLike,
    limit: ArrayLike | None = None,
    delta: ArrayLike = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
def rank(input: TensorLike, name: str | None = None) -> np.integer: ...
def reduce_all(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
def reduce_any(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
def reduce_logsumexp(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
@overload
def reduce_max(
    input_tensor: HostInts,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def reduce_max(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
def reduce_mean(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
@overload
def reduce_min(
    input_tensor: HostInts,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def reduce_min(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
@overload
def reduce_prod(
    input_tensor: HostInts,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def reduce_prod(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
@overload
def reduce_sum(
    input_tensor: HostInts,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def reduce_sum(
    input_tensor: ArrayLike,
    axis: IntsLike | None = None,
    keepdims: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
@overload
def repeat(
    input: StringsLike,
    repeats: IntsLike,
    axis: IntLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> StringArray: ...
@overload
def repeat(
    input: ArrayLike,
    repeats: IntsLike,
    axis: IntLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Array: ...
@overload
def reshape(tensor: StringsLike, shape: IntsLike, name: str | None = None) -> StringArray: ...
@overload
def reshape(tensor: HostInts, shape: IntsLike, name: str | None = None) -> Array | ShapeValue: ...
@overload
def reshape(tensor: ArrayLike, shape: IntsLike, name: str | None = None) -> Array: ...
@overload
def reverse(tensor: StringsLike, axis: IntsLike, name: str | None = None) -> StringArray: ...
@overload
def reverse(tensor: HostInts, axis: IntsLike, name: str | None = None) -> Array | ShapeValue: ...
@overload
def reverse(tensor: ArrayLike, axis: IntsLike, name: str | None = None) -> Array: ...
@overload
def reverse_sequence(
    input: StringsLike,
    seq_lengths: ArrayLike,
    seq_axis: IntLike | None = None,
    batch_axis: IntLike | None = None,
    name: str | None = None,
) -> StringArray: ...
@overload
def reverse_sequence(
    input: ArrayLike,
    seq_lengths: ArrayLike,
    seq_axis: IntLike | None = None,
    batch_axis: IntLike | None = None,
    name: str | None = None,
) -> Array: ...
@overload
def roll(
    input: StringsLike, shift: ArrayLike, axis: IntsLike, name: str | None = None
) -> StringArray: ...
@overload
def roll(input: ArrayLike, shift: ArrayLike, axis: IntsLike, name: str | None = None) -> Array: ...
def round(x: ArrayLike, name: str | None = None) -> Array: ...
def scalar_mul(scalar: ArrayLike, x: ArrayLike, name: str | None = None) -> Array: ...
def scatter_nd(
    indices: ArrayLike,
    updates: ArrayLike,
    shape: IntsLike,
    bad_indices_policy: str = "",
    name: str | None = None,
) -> Array: ...
def searchsorted(
    sorted_sequence: ArrayLike,
    values: ArrayLike,
    side: str = "left",
    out_type: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def sequence_mask(
    lengths: ArrayLike,
    maxlen: IntLike | float | None = None,
    dtype: DTypeLike = ...,
    name: str | None = None,
) -> Array: ...
def shape(
    input: TensorLike, out_type: DTypeLike | None = None, name: str | None = None
) -> ShapeValue: ...
def sigmoid(x: ArrayLike, name: str | None = None) -> Array: ...
def sign(x: ArrayLike, name: str | None = None) -> Array: ...
def sin(x: ArrayLike, name: str | None = None) -> Array: ...
def sinh(x: ArrayLike, name: str | None = None) -> Array: ...
def size(
    input: TensorLike, out_type: DTypeLike | None = None, name: str | None = None
) -> np.integer: ...
@overload
def slice(
    input_: StringsLike, begin: IntsLike, size: IntsLike, name: str | None = None
) -> StringArray: ...
@overload
def slice(input_: ArrayLike, begin: IntsLike, size: IntsLike, name: str | None = None) -> Array: ...
def sort(
    values: ArrayLike, axis: IntLike = -1, direction: str = "ASCENDING", name: str | None = None
) -> Array: ...
@overload
def split(
    value: StringsLike,
    num_or_size_splits: IntLike | IntsLike,
    axis: IntLike = 0,
    num: IntLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> list[StringArray]: ...
@overload
def split(
    value: ArrayLike,
    num_or_size_splits: IntLike | IntsLike,
    axis: IntLike = 0,
    num: IntLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> list[Array]: ...
def sqrt(x: ArrayLike, name: str | None = None) -> Array: ...
@overload
def square(x: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def square(x: ArrayLike, name: str | None = None) -> Array: ...
@overload
def squeeze(
    input: StringsLike, axis: IntsLike | None = None, name: str | None = None
) -> StringArray: ...
@overload
def squeeze(
    input: HostInts, axis: IntsLike | None = None, name: str | None = None
) -> Array | ShapeValue: ...
@overload
def squeeze(input: ArrayLike, axis: IntsLike | None = None, name: str | None = None) -> Array: ...
@overload
def stack(values: StringsLike, axis: IntLike = 0, name: str | None = None) -> StringArray: ...
@overload
def stack(values: HostInts, axis: IntLike = 0, name: str | None = None) -> Array | ShapeValue: ...
@overload
def stack(values: ArrayLike, axis: IntLike = 0, name: str | None = None) -> Array: ...
@overload
def stop_gradient(input: StringsLike, name: str | None = None) -> StringArray: ...
@overload
def stop_gradient(input: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def stop_gradient(input: ArrayLike, name: str | None = None) -> Array: ...
@overload
def strided_slice(
    input_: StringsLike,
    begin: IntsLike,
    end: IntsLike,
    strides: IntsLike | None = None,
    begin_mask: IntLike = 0,
    end_mask: IntLike = 0,
    ellipsis_mask: IntLike = 0,
    new_axis_mask: IntLike = 0,
    shrink_axis_mask: IntLike = 0,
    var: None = None,
    name: str | None = None,
) -> StringArray: ...
@overload
def strided_slice(
    input_: ArrayLike,
    begin: IntsLike,
    end: IntsLike,
    strides: IntsLike | None = None,
    begin_mask: IntLike = 0,
    end_mask: IntLike = 0,
    ellipsis_mask: IntLike = 0,
    new_axis_mask: IntLike = 0,
    shrink_axis_mask: IntLike = 0,
    var: None = None,
    name: str | None = None,
) -> Array: ...
@overload
def subtract(x: HostInts, y: HostInts, name: str | None = None) -> Array | ShapeValue: ...
@overload
def subtract(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def tan(x: ArrayLike, name: str | None = None) -> Array: ...
def tanh(x: ArrayLike, name: str | None = None) -> Array: ...
def tensor_scatter_nd_add(
    tensor: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    bad_indices_policy: str = "",
    name: str | None = None,
) -> Array: ...
def tensor_scatter_nd_max(
    tensor: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    bad_indices_policy: str = "",
    name: str | None = None,
) -> Array: ...
def tensor_scatter_nd_min(
    tensor: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    bad_indices_policy: str = "",
    name: str | None = None,
) -> Array: ...
def tensor_scatter_nd_sub(
    tensor: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    bad_indices_policy: str = "",
    name: str | None = None,
) -> Array: ...
@overload
def tensor_scatter_nd_update(
    tensor: StringsLike, indices: ArrayLike, updates: StringsLike, name: str | None = None
) -> StringArray: ...
@overload
def tensor_scatter_nd_update(
    tensor: ArrayLike, indices: ArrayLike, updates: ArrayLike, name: str | None = None
) -> Array: ...
def tensordot(a: ArrayLike, b: ArrayLike, axes: IntsLike, name: str | None = None) -> Array: ...
@overload
def tile(
    input: StringsLike,
    multiples: IntsLike,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def tile(
    input: ArrayLike,
    multiples: IntsLike,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
def tile_grad(
    grad: ArrayLike, multiples: IntsLike, name: str | None = None, *, shape: IntsLike | None = None
) -> Array: ...
@overload
def transpose(
    a: StringsLike,
    perm: IntsLike | None = None,
    conjugate: builtins.bool = False,
    name: str | None = None,
) -> StringArray: ...
@overload
def transpose(
    a: HostInts,
    perm: IntsLike | None = None,
    conjugate: builtins.bool = False,
    name: str | None = None,
) -> Array | ShapeValue: ...
@overload
def transpose(
    a: ArrayLike,
    perm: IntsLike | None = None,
    conjugate: builtins.bool = False,
    name: str | None = None,
) -> Array: ...
def truncatediv(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def truncatemod(x: ArrayLike, y: ArrayLike, name: str | None = None) -> Array: ...
def unique(
    x: TensorLike, out_idx: DTypeLike = ..., name: str | None = None, *, size: IntLike | None = None
) -> Unique: ...
@overload
def unstack(
    value: StringsLike, num: IntLike | None = None, axis: IntLike = 0, name: str | None = None
) -> list[StringArray]: ...
@overload
def unstack(
    value: HostInts, num: IntLike | None = None, axis: IntLike = 0, name: str | None = None
) -> list[Array | ShapeValue]: ...
@overload
def unstack(
    value: ArrayLike, num: IntLike | None = None, axis: IntLike = 0, name: str | None = None
) -> list[Array]: ...
@overload
def where(
    condition: ArrayLike,
    x: StringsLike,
    y: StringsLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> StringArray: ...
@overload
def where(
    condition: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    name: str | None = None,
    *,
    size: IntLike | None = None,
) -> Array: ...
@overload
def zeros(
    shape: IntsLike,
    dtype: StringDType | Literal["string"],
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def zeros(
    shape: IntsLike,
    dtype: DTypeLike = ...,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def zeros_like(
    input: TensorLike,
    dtype: StringDType | Literal["string"],
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def zeros_like(
    input: StringsLike,
    dtype: None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> StringArray: ...
@overload
def zeros_like(
    input: TensorLike,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array: ...

truediv = divide

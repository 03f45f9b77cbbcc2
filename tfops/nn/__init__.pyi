# `make generated` writes this file from the declarations in the private modules.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false

from typing import overload

from jax import Array

from tfops import sigmoid, tanh
from tfops._arrays.strings import StringArray
from tfops._arrays.tensors import ArrayLike, StringsLike
from tfops._kernels.windows import Padding
from tfops._static.arguments import IntLike, IntsLike
from tfops.math import l2_normalize, softplus, top_k
from tfops.nn import experimental

__all__ = [
    "avg_pool",
    "avg_pool1d",
    "avg_pool2d",
    "batch_normalization",
    "bias_add",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "convolution",
    "depth_to_space",
    "depthwise_conv2d",
    "elu",
    "embedding_lookup",
    "experimental",
    "gelu",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "log_poisson_loss",
    "log_softmax",
    "max_pool",
    "max_pool1d",
    "max_pool2d",
    "moments",
    "pool",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "silu",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softplus",
    "softsign",
    "space_to_depth",
    "sparse_softmax_cross_entropy_with_logits",
    "swish",
    "tanh",
    "top_k",
]

def avg_pool(
    input: ArrayLike,
    ksize: IntsLike,
    strides: IntsLike,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Array: ...
def avg_pool1d(
    input: ArrayLike,
    ksize: IntsLike,
    strides: IntsLike,
    padding: str,
    data_format: str | None = "NWC",
    name: str | None = None,
) -> Array: ...
def avg_pool2d(
    input: ArrayLike,
    ksize: IntsLike,
    strides: IntsLike,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Array: ...
def batch_normalization(
    x: ArrayLike,
    mean: ArrayLike,
    variance: ArrayLike,
    offset: ArrayLike | None,
    scale: ArrayLike | None,
    variance_epsilon: ArrayLike,
    name: str | None = None,
) -> Array: ...
def bias_add(
    value: ArrayLike, bias: ArrayLike, data_format: str | None = None, name: str | None = None
) -> Array: ...
def conv1d(
    input: ArrayLike,
    filters: ArrayLike,
    stride: IntsLike,
    padding: Padding,
    data_format: str | None = "NWC",
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
def conv2d(
    input: ArrayLike,
    filters: ArrayLike,
    strides: IntsLike,
    padding: Padding,
    data_format: str | None = "NHWC",
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
def conv2d_transpose(
    input: ArrayLike,
    filters: ArrayLike,
    output_shape: IntsLike,
    strides: IntsLike,
    padding: Padding = "SAME",
    data_format: str | None = "NHWC",
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
def conv3d(
    input: ArrayLike,
    filters: ArrayLike,
    strides: IntsLike,
    padding: Padding,
    data_format: str | None = "NDHWC",
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
def convolution(
    input: ArrayLike,
    filters: ArrayLike,
    strides: IntsLike | None = None,
    padding: Padding = "VALID",
    data_format: str | None = None,
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
@overload
def depth_to_space(
    input: StringsLike,
    block_size: IntLike,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> StringArray: ...
@overload
def depth_to_space(
    input: ArrayLike, block_size: IntLike, data_format: str | None = "NHWC", name: str | None = None
) -> Array: ...
def depthwise_conv2d(
    input: ArrayLike,
    filter: ArrayLike,
    strides: IntsLike,
    padding: Padding,
    data_format: str | None = None,
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
def elu(features: ArrayLike, name: str | None = None) -> Array: ...
@overload
def embedding_lookup(
    params: StringsLike, ids: ArrayLike, max_norm: ArrayLike | None = None, name: str | None = None
) -> StringArray: ...
@overload
def embedding_lookup(
    params: ArrayLike, ids: ArrayLike, max_norm: ArrayLike | None = None, name: str | None = None
) -> Array: ...
def gelu(features: ArrayLike, approximate: bool = False, name: str | None = None) -> Array: ...
def l2_loss(t: ArrayLike, name: str | None = None) -> Array: ...
def leaky_relu(features: ArrayLike, alpha: ArrayLike = 0.2, name: str | None = None) -> Array: ...
def log_poisson_loss(
    targets: ArrayLike,
    log_input: ArrayLike,
    compute_full_loss: bool = False,
    name: str | None = None,
) -> Array: ...
def log_softmax(
    logits: ArrayLike, axis: IntLike | None = None, name: str | None = None
) -> Array: ...
def max_pool(
    input: ArrayLike,
    ksize: IntsLike,
    strides: IntsLike,
    padding: Padding,
    data_format: str | None = None,
    name: str | None = None,
) -> Array: ...
def max_pool1d(
    input: ArrayLike,
    ksize: IntsLike,
    strides: IntsLike,
    padding: Padding,
    data_format: str | None = "NWC",
    name: str | None = None,
) -> Array: ...
def max_pool2d(
    input: ArrayLike,
    ksize: IntsLike,
    strides: IntsLike,
    padding: Padding,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Array: ...
def moments(
    x: ArrayLike,
    axes: IntsLike,
    shift: ArrayLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> tuple[Array, Array]: ...
def pool(
    input: ArrayLike,
    window_shape: IntsLike,
    pooling_type: str,
    strides: IntsLike | None = None,
    padding: Padding = "VALID",
    data_format: str | None = None,
    dilations: IntsLike | None = None,
    name: str | None = None,
) -> Array: ...
def relu(features: ArrayLike, name: str | None = None) -> Array: ...
def relu6(features: ArrayLike, name: str | None = None) -> Array: ...
def selu(features: ArrayLike, name: str | None = None) -> Array: ...
def sigmoid_cross_entropy_with_logits(
    labels: ArrayLike | None = None, logits: ArrayLike | None = None, name: str | None = None
) -> Array: ...
def silu(features: ArrayLike, beta: ArrayLike = 1.0) -> Array: ...
def softmax(logits: ArrayLike, axis: IntLike | None = None, name: str | None = None) -> Array: ...
def softmax_cross_entropy_with_logits(
    labels: ArrayLike, logits: ArrayLike, axis: IntLike = -1, name: str | None = None
) -> Array: ...
def softsign(features: ArrayLike, name: str | None = None) -> Array: ...
@overload
def space_to_depth(
    input: StringsLike,
    block_size: IntLike,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> StringArray: ...
@overload
def space_to_depth(
    input: ArrayLike, block_size: IntLike, data_format: str | None = "NHWC", name: str | None = None
) -> Array: ...
def sparse_softmax_cross_entropy_with_logits(
    labels: ArrayLike, logits: ArrayLike, name: str | None = None
) -> Array: ...

swish = silu

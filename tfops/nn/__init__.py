"""The ops of `tf.nn`."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._core.absent import explain_absence as _explain_absence
from tfops._ops.activations import (
    elu,
    gelu,
    leaky_relu,
    log_poisson_loss,
    log_softmax,
    relu,
    relu6,
    selu,
    sigmoid,
    silu,
    softmax,
    softplus,
    softsign,
)
from tfops._ops.activations import silu as swish
from tfops._ops.blocks import depth_to_space, space_to_depth
from tfops._ops.convolutions import (
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    convolution,
    depthwise_conv2d,
)
from tfops._ops.layers import batch_normalization, bias_add, embedding_lookup
from tfops._ops.losses import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
)
from tfops._ops.order import top_k
from tfops._ops.pools import (
    avg_pool,
    avg_pool1d,
    avg_pool2d,
    max_pool,
    max_pool1d,
    max_pool2d,
    pool,
)
from tfops._ops.reduce import l2_loss, l2_normalize, moments
from tfops._ops.unary import tanh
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

__getattr__ = _explain_absence(__name__)

"""What tfops has of `tf.nn`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import math_l2_normalize as l2_normalize
from tfops._tf.functions.ops import math_softplus as softplus
from tfops._tf.functions.ops import math_top_k as top_k
from tfops._tf.functions.ops import nn_avg_pool as avg_pool
from tfops._tf.functions.ops import nn_avg_pool1d as avg_pool1d
from tfops._tf.functions.ops import nn_avg_pool2d as avg_pool2d
from tfops._tf.functions.ops import nn_batch_normalization as batch_normalization
from tfops._tf.functions.ops import nn_bias_add as bias_add
from tfops._tf.functions.ops import nn_conv1d as conv1d
from tfops._tf.functions.ops import nn_conv2d as conv2d
from tfops._tf.functions.ops import nn_conv2d_transpose as conv2d_transpose
from tfops._tf.functions.ops import nn_conv3d as conv3d
from tfops._tf.functions.ops import nn_convolution as convolution
from tfops._tf.functions.ops import nn_depth_to_space as depth_to_space
from tfops._tf.functions.ops import nn_depthwise_conv2d as depthwise_conv2d
from tfops._tf.functions.ops import nn_elu as elu
from tfops._tf.functions.ops import nn_embedding_lookup as embedding_lookup
from tfops._tf.functions.ops import nn_gelu as gelu
from tfops._tf.functions.ops import nn_l2_loss as l2_loss
from tfops._tf.functions.ops import nn_leaky_relu as leaky_relu
from tfops._tf.functions.ops import nn_log_poisson_loss as log_poisson_loss
from tfops._tf.functions.ops import nn_log_softmax as log_softmax
from tfops._tf.functions.ops import nn_max_pool as max_pool
from tfops._tf.functions.ops import nn_max_pool1d as max_pool1d
from tfops._tf.functions.ops import nn_max_pool2d as max_pool2d
from tfops._tf.functions.ops import nn_moments as moments
from tfops._tf.functions.ops import nn_pool as pool
from tfops._tf.functions.ops import nn_relu as relu
from tfops._tf.functions.ops import nn_relu6 as relu6
from tfops._tf.functions.ops import nn_selu as selu
from tfops._tf.functions.ops import (
    nn_sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits,
)
from tfops._tf.functions.ops import nn_silu as silu
from tfops._tf.functions.ops import nn_silu as swish
from tfops._tf.functions.ops import nn_softmax as softmax
from tfops._tf.functions.ops import (
    nn_softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits,
)
from tfops._tf.functions.ops import nn_softsign as softsign
from tfops._tf.functions.ops import nn_space_to_depth as space_to_depth
from tfops._tf.functions.ops import (
    nn_sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits,
)
from tfops._tf.functions.ops import sigmoid, tanh
from tfops._tf.functions.sampling import dropout
from tfops.tf.nn import experimental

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
    "dropout",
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

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

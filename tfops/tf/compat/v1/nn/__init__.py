"""What tfops has of `tf.compat.v1.nn`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf.nn import *

import tfops.tf.compat.v1.nn.experimental as experimental
from tfops._tf.functions.ops import nn_avg_pool as avg_pool_v2
from tfops._tf.functions.ops import nn_max_pool as max_pool_v2
from tfops._tf.v1.fused_norm import fused_batch_norm as fused_batch_norm
from tfops._tf.v1.nn import avg_pool as avg_pool
from tfops._tf.v1.nn import avg_pool2d as avg_pool2d
from tfops._tf.v1.nn import conv1d as conv1d
from tfops._tf.v1.nn import conv2d as conv2d
from tfops._tf.v1.nn import conv2d_transpose as conv2d_transpose
from tfops._tf.v1.nn import conv3d as conv3d
from tfops._tf.v1.nn import convolution as convolution
from tfops._tf.v1.nn import depth_to_space as depth_to_space
from tfops._tf.v1.nn import depthwise_conv2d as depthwise_conv2d
from tfops._tf.v1.nn import embedding_lookup as embedding_lookup
from tfops._tf.v1.nn import max_pool as max_pool
from tfops._tf.v1.nn import pool as pool
from tfops._tf.v1.nn import softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits
from tfops._tf.v1.nn import (
    softmax_cross_entropy_with_logits_v2 as softmax_cross_entropy_with_logits_v2,
)
from tfops._tf.v1.nn import space_to_depth as space_to_depth
from tfops._tf.v1.top_level import dropout as dropout
from tfops._tf.v1.top_level import log_softmax as log_softmax
from tfops._tf.v1.top_level import moments as moments
from tfops._tf.v1.top_level import softmax as softmax

if MYPY:
    from tfops.tf.nn import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

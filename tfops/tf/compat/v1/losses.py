"""What tfops has of `tf.compat.v1.losses`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.v1.graph_variables import get_regularization_loss as get_regularization_loss
from tfops._tf.v1.graph_variables import get_regularization_losses as get_regularization_losses
from tfops._tf.v1.nn import Reduction as Reduction
from tfops._tf.v1.nn import compute_weighted_loss as compute_weighted_loss
from tfops._tf.v1.nn import softmax_cross_entropy as softmax_cross_entropy

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

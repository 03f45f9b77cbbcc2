"""What tfops has of `tf.compat.v1.initializers`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.extras.switches import tables_initializer as tables_initializer
from tfops._tf.v1.fillers import constant as constant
from tfops._tf.v1.fillers import glorot_normal as glorot_normal
from tfops._tf.v1.fillers import glorot_uniform as glorot_uniform
from tfops._tf.v1.fillers import he_normal as he_normal
from tfops._tf.v1.fillers import he_uniform as he_uniform
from tfops._tf.v1.fillers import identity as identity
from tfops._tf.v1.fillers import lecun_normal as lecun_normal
from tfops._tf.v1.fillers import lecun_uniform as lecun_uniform
from tfops._tf.v1.fillers import ones as ones
from tfops._tf.v1.fillers import orthogonal as orthogonal
from tfops._tf.v1.fillers import random_normal as random_normal
from tfops._tf.v1.fillers import random_uniform as random_uniform
from tfops._tf.v1.fillers import truncated_normal as truncated_normal
from tfops._tf.v1.fillers import uniform_unit_scaling as uniform_unit_scaling
from tfops._tf.v1.fillers import variance_scaling as variance_scaling
from tfops._tf.v1.fillers import zeros as zeros
from tfops._tf.v1.graph_variables import global_variables_initializer as global_variables
from tfops._tf.v1.graph_variables import variables_initializer as variables

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

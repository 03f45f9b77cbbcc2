"""TensorFlow 1's names and meanings."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence

MYPY = False  # mypy keeps the first meaning of a name, and Python the last.
if not MYPY:
    from tfops.tf import *

import tfops.tf.compat.v1.autograph as autograph
import tfops.tf.compat.v1.bitwise as bitwise
import tfops.tf.compat.v1.config as config
import tfops.tf.compat.v1.debugging as debugging
import tfops.tf.compat.v1.distribute as distribute
import tfops.tf.compat.v1.dtypes as dtypes
import tfops.tf.compat.v1.errors as errors
import tfops.tf.compat.v1.experimental as experimental
import tfops.tf.compat.v1.image as image
import tfops.tf.compat.v1.initializers as initializers
import tfops.tf.compat.v1.layers as layers
import tfops.tf.compat.v1.linalg as linalg
import tfops.tf.compat.v1.logging as logging
import tfops.tf.compat.v1.losses as losses
import tfops.tf.compat.v1.manip as manip
import tfops.tf.compat.v1.math as math
import tfops.tf.compat.v1.nest as nest
import tfops.tf.compat.v1.nn as nn
import tfops.tf.compat.v1.random as random
import tfops.tf.compat.v1.raw_ops as raw_ops
import tfops.tf.compat.v1.signal as signal
import tfops.tf.compat.v1.test as test
import tfops.tf.compat.v1.types as types
import tfops.tf.compat.v1.version as version
from tfops._tf.extras.switches import enable_eager_execution as enable_eager_execution
from tfops._tf.extras.switches import enable_v2_behavior as enable_control_flow_v2
from tfops._tf.extras.switches import enable_v2_behavior as enable_resource_variables
from tfops._tf.extras.switches import enable_v2_behavior as enable_tensor_equality
from tfops._tf.extras.switches import enable_v2_behavior as enable_v2_behavior
from tfops._tf.extras.switches import resource_variables_enabled as control_flow_v2_enabled
from tfops._tf.extras.switches import (
    resource_variables_enabled as executing_eagerly_outside_functions,
)
from tfops._tf.extras.switches import resource_variables_enabled as resource_variables_enabled
from tfops._tf.extras.switches import tables_initializer as tables_initializer
from tfops._tf.functions.assertions import assert_integer as assert_integer
from tfops._tf.functions.assertions import assert_proper_iterable as assert_proper_iterable
from tfops._tf.functions.assertions import assert_same_float_dtype as assert_same_float_dtype
from tfops._tf.functions.assertions import assert_type as assert_type
from tfops._tf.functions.assertions import check_numerics as check_numerics
from tfops._tf.functions.helpers import __version__ as __version__
from tfops._tf.functions.ops import linalg_band_part as matrix_band_part
from tfops._tf.functions.ops import linalg_cholesky as cholesky
from tfops._tf.functions.ops import linalg_cross as cross
from tfops._tf.functions.ops import linalg_det as matrix_determinant
from tfops._tf.functions.ops import linalg_diag as matrix_diag
from tfops._tf.functions.ops import linalg_diag_part as matrix_diag_part
from tfops._tf.functions.ops import linalg_inv as matrix_inverse
from tfops._tf.functions.ops import linalg_matrix_transpose as matrix_transpose
from tfops._tf.functions.ops import linalg_set_diag as matrix_set_diag
from tfops._tf.functions.ops import linalg_solve as matrix_solve
from tfops._tf.functions.ops import linalg_trace as trace
from tfops._tf.functions.ops import linspace as lin_space
from tfops._tf.functions.ops import math_ceil as ceil
from tfops._tf.functions.ops import math_cumprod as cumprod
from tfops._tf.functions.ops import math_divide_no_nan as div_no_nan
from tfops._tf.functions.ops import math_erf as erf
from tfops._tf.functions.ops import math_erfc as erfc
from tfops._tf.functions.ops import math_expm1 as expm1
from tfops._tf.functions.ops import math_floordiv as floor_div
from tfops._tf.functions.ops import math_floordiv as floordiv
from tfops._tf.functions.ops import math_floormod as floormod
from tfops._tf.functions.ops import math_floormod as mod
from tfops._tf.functions.ops import math_igamma as igamma
from tfops._tf.functions.ops import math_igammac as igammac
from tfops._tf.functions.ops import math_is_finite as is_finite
from tfops._tf.functions.ops import math_is_inf as is_inf
from tfops._tf.functions.ops import math_is_nan as is_nan
from tfops._tf.functions.ops import math_lgamma as lgamma
from tfops._tf.functions.ops import math_log as log
from tfops._tf.functions.ops import math_log1p as log1p
from tfops._tf.functions.ops import math_log_sigmoid as log_sigmoid
from tfops._tf.functions.ops import math_logical_xor as logical_xor
from tfops._tf.functions.ops import math_reciprocal as reciprocal
from tfops._tf.functions.ops import math_rint as rint
from tfops._tf.functions.ops import math_rsqrt as rsqrt
from tfops._tf.functions.ops import math_segment_max as segment_max
from tfops._tf.functions.ops import math_segment_mean as segment_mean
from tfops._tf.functions.ops import math_segment_min as segment_min
from tfops._tf.functions.ops import math_segment_prod as segment_prod
from tfops._tf.functions.ops import math_segment_sum as segment_sum
from tfops._tf.functions.ops import math_squared_difference as squared_difference
from tfops._tf.functions.ops import math_unsorted_segment_max as unsorted_segment_max
from tfops._tf.functions.ops import math_unsorted_segment_mean as unsorted_segment_mean
from tfops._tf.functions.ops import math_unsorted_segment_min as unsorted_segment_min
from tfops._tf.functions.ops import math_unsorted_segment_prod as unsorted_segment_prod
from tfops._tf.functions.ops import math_unsorted_segment_sqrt_n as unsorted_segment_sqrt_n
from tfops._tf.functions.ops import math_unsorted_segment_sum as unsorted_segment_sum
from tfops._tf.functions.ops import reverse as reverse_v2
from tfops._tf.functions.ops import tensor_scatter_nd_add as tensor_scatter_add
from tfops._tf.functions.ops import tensor_scatter_nd_sub as tensor_scatter_sub
from tfops._tf.functions.ops import tensor_scatter_nd_update as tensor_scatter_update
from tfops._tf.functions.ops import where as where_v2
from tfops._tf.functions.sampling import gamma as random_gamma
from tfops._tf.functions.sampling import normal as random_normal
from tfops._tf.functions.sampling import set_seed as set_random_seed
from tfops._tf.functions.sampling import shuffle as random_shuffle
from tfops._tf.functions.sampling import truncated_normal as truncated_normal
from tfops._tf.functions.sampling import uniform as random_uniform
from tfops._tf.v1.fillers import constant as constant_initializer
from tfops._tf.v1.fillers import glorot_normal as glorot_normal_initializer
from tfops._tf.v1.fillers import glorot_uniform as glorot_uniform_initializer
from tfops._tf.v1.fillers import ones as ones_initializer
from tfops._tf.v1.fillers import orthogonal as orthogonal_initializer
from tfops._tf.v1.fillers import random_normal as random_normal_initializer
from tfops._tf.v1.fillers import random_uniform as random_uniform_initializer
from tfops._tf.v1.fillers import truncated_normal as truncated_normal_initializer
from tfops._tf.v1.fillers import uniform_unit_scaling as uniform_unit_scaling_initializer
from tfops._tf.v1.fillers import variance_scaling as variance_scaling_initializer
from tfops._tf.v1.fillers import zeros as zeros_initializer
from tfops._tf.v1.graph_variables import GraphKeys as GraphKeys
from tfops._tf.v1.graph_variables import Variable as Variable
from tfops._tf.v1.graph_variables import add_to_collection as add_to_collection
from tfops._tf.v1.graph_variables import assign as assign
from tfops._tf.v1.graph_variables import assign_add as assign_add
from tfops._tf.v1.graph_variables import assign_sub as assign_sub
from tfops._tf.v1.graph_variables import get_collection as get_collection
from tfops._tf.v1.graph_variables import global_variables as global_variables
from tfops._tf.v1.graph_variables import (
    global_variables_initializer as global_variables_initializer,
)
from tfops._tf.v1.graph_variables import global_variables_initializer as local_variables_initializer
from tfops._tf.v1.graph_variables import local_variables as local_variables
from tfops._tf.v1.graph_variables import reset_default_graph as reset_default_graph
from tfops._tf.v1.graph_variables import trainable_variables as trainable_variables
from tfops._tf.v1.graph_variables import variables_initializer as variables_initializer
from tfops._tf.v1.image import extract_image_patches as extract_image_patches
from tfops._tf.v1.nn import depth_to_space as depth_to_space
from tfops._tf.v1.nn import space_to_depth as space_to_depth
from tfops._tf.v1.templates import make_template as make_template
from tfops._tf.v1.top_level import arg_max as arg_max
from tfops._tf.v1.top_level import arg_min as arg_min
from tfops._tf.v1.top_level import argmax as argmax
from tfops._tf.v1.top_level import argmin as argmin
from tfops._tf.v1.top_level import assert_all_finite as verify_tensor_all_finite
from tfops._tf.v1.top_level import assert_equal as assert_equal
from tfops._tf.v1.top_level import assert_greater as assert_greater
from tfops._tf.v1.top_level import assert_greater_equal as assert_greater_equal
from tfops._tf.v1.top_level import assert_less as assert_less
from tfops._tf.v1.top_level import assert_less_equal as assert_less_equal
from tfops._tf.v1.top_level import assert_near as assert_near
from tfops._tf.v1.top_level import assert_negative as assert_negative
from tfops._tf.v1.top_level import assert_non_negative as assert_non_negative
from tfops._tf.v1.top_level import assert_non_positive as assert_non_positive
from tfops._tf.v1.top_level import assert_none_equal as assert_none_equal
from tfops._tf.v1.top_level import assert_positive as assert_positive
from tfops._tf.v1.top_level import assert_rank as assert_rank
from tfops._tf.v1.top_level import assert_rank_at_least as assert_rank_at_least
from tfops._tf.v1.top_level import assert_rank_in as assert_rank_in
from tfops._tf.v1.top_level import assert_scalar as assert_scalar
from tfops._tf.v1.top_level import batch_gather as batch_gather
from tfops._tf.v1.top_level import bincount as bincount
from tfops._tf.v1.top_level import boolean_mask as boolean_mask
from tfops._tf.v1.top_level import cond as cond
from tfops._tf.v1.top_level import constant as constant
from tfops._tf.v1.top_level import convert_to_tensor as convert_to_tensor
from tfops._tf.v1.top_level import count_nonzero as count_nonzero
from tfops._tf.v1.top_level import disable_v2_tensorshape as disable_v2_tensorshape
from tfops._tf.v1.top_level import div as div
from tfops._tf.v1.top_level import enable_v2_tensorshape as enable_v2_tensorshape
from tfops._tf.v1.top_level import expand_dims as expand_dims
from tfops._tf.v1.top_level import gather as gather
from tfops._tf.v1.top_level import gather_nd as gather_nd
from tfops._tf.v1.top_level import multinomial as multinomial
from tfops._tf.v1.top_level import norm as norm
from tfops._tf.v1.top_level import ones_like as ones_like
from tfops._tf.v1.top_level import pad as pad
from tfops._tf.v1.top_level import placeholder_with_default as placeholder_with_default
from tfops._tf.v1.top_level import poisson as random_poisson
from tfops._tf.v1.top_level import reduce_all as reduce_all
from tfops._tf.v1.top_level import reduce_any as reduce_any
from tfops._tf.v1.top_level import reduce_logsumexp as reduce_logsumexp
from tfops._tf.v1.top_level import reduce_max as reduce_max
from tfops._tf.v1.top_level import reduce_mean as reduce_mean
from tfops._tf.v1.top_level import reduce_min as reduce_min
from tfops._tf.v1.top_level import reduce_prod as reduce_prod
from tfops._tf.v1.top_level import reduce_sum as reduce_sum
from tfops._tf.v1.top_level import reverse_sequence as reverse_sequence
from tfops._tf.v1.top_level import shape as shape
from tfops._tf.v1.top_level import size as size
from tfops._tf.v1.top_level import squeeze as squeeze
from tfops._tf.v1.top_level import to_bfloat16 as to_bfloat16
from tfops._tf.v1.top_level import to_complex64 as to_complex64
from tfops._tf.v1.top_level import to_complex128 as to_complex128
from tfops._tf.v1.top_level import to_double as to_double
from tfops._tf.v1.top_level import to_float as to_float
from tfops._tf.v1.top_level import to_int32 as to_int32
from tfops._tf.v1.top_level import to_int64 as to_int64
from tfops._tf.v1.top_level import transpose as transpose
from tfops._tf.v1.top_level import tuple as tuple
from tfops._tf.v1.top_level import where as where
from tfops._tf.v1.top_level import while_loop as while_loop
from tfops._tf.v1.top_level import zeros_like as zeros_like
from tfops._tf.v1.variable_scopes import AUTO_REUSE as AUTO_REUSE
from tfops._tf.v1.variable_scopes import VariableScope as VariableScope
from tfops._tf.v1.variable_scopes import get_variable as get_variable
from tfops._tf.v1.variable_scopes import get_variable_scope as get_variable_scope
from tfops._tf.v1.variable_scopes import name_scope as name_scope
from tfops._tf.v1.variable_scopes import variable_scope as variable_scope
from tfops._tf.values.tensor_shape import Dimension as Dimension
from tfops._tf.values.tensor_shape import dimension_at_index as dimension_at_index
from tfops._tf.values.tensor_shape import dimension_value as dimension_value
from tfops.tf import compat as compat

if MYPY:
    from tfops.tf import *  # type: ignore[assignment, no-redef, unused-ignore]
del MYPY

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

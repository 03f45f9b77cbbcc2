"""What tfops has of `tf.linalg`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import einsum, eye, matmul, norm, tensordot
from tfops._tf.functions.ops import linalg_band_part as band_part
from tfops._tf.functions.ops import linalg_cholesky as cholesky
from tfops._tf.functions.ops import linalg_cross as cross
from tfops._tf.functions.ops import linalg_det as det
from tfops._tf.functions.ops import linalg_diag as diag
from tfops._tf.functions.ops import linalg_diag_part as diag_part
from tfops._tf.functions.ops import linalg_global_norm as global_norm
from tfops._tf.functions.ops import linalg_inv as inv
from tfops._tf.functions.ops import linalg_lstsq as lstsq
from tfops._tf.functions.ops import linalg_matrix_transpose as matrix_transpose
from tfops._tf.functions.ops import linalg_matvec as matvec
from tfops._tf.functions.ops import linalg_qr as qr
from tfops._tf.functions.ops import linalg_set_diag as set_diag
from tfops._tf.functions.ops import linalg_solve as solve
from tfops._tf.functions.ops import linalg_trace as trace
from tfops._tf.functions.ops import math_l2_normalize as l2_normalize

__all__ = [
    "band_part",
    "cholesky",
    "cross",
    "det",
    "diag",
    "diag_part",
    "einsum",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "lstsq",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "qr",
    "set_diag",
    "solve",
    "tensordot",
    "trace",
]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)

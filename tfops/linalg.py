"""The ops of `tf.linalg`."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._core.absent import explain_absence as _explain_absence
from tfops._ops.diagonals import diag, diag_part, set_diag, trace
from tfops._ops.global_norms import global_norm
from tfops._ops.least_squares import lstsq, qr
from tfops._ops.linalg import (
    band_part,
    cross,
    einsum,
    matmul,
    matrix_transpose,
    matvec,
    norm,
    tensordot,
)
from tfops._ops.reduce import l2_normalize
from tfops._ops.sequence import eye
from tfops._ops.solvers import cholesky, det, inv, solve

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

__getattr__ = _explain_absence(__name__)
